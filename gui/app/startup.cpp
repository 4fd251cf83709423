#include "gui/app/startup.h"

#include <QApplication>
#include <QBuffer>
#include <QScreen>
#include <QToolTip>
#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"
#include "gui/app/main_window.h"
#include "gui/app/trace_tab.h"
#include "gui/app/workspace.h"
#include "gui/widgets/theme.h"

namespace gprof::gui {
namespace {

constexpr const char* kWaysWithoutDisplay =
    "Use --screenshot FILE.png or gprof-analyze report here, or copy the trace to a desktop.";

void choose_platform(bool for_screenshot) {
  if (!qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) return;
  const bool x11 = !qEnvironmentVariableIsEmpty("DISPLAY");
  const bool wayland = !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY");
  if (for_screenshot) {
    // A display lends its palette and fonts; Qt goes on down the list if it does not answer.
    qputenv("QT_QPA_PLATFORM",
            QByteArray(wayland ? "wayland;" : "") + (x11 ? "xcb;" : "") + "offscreen");
  } else if (!x11 && !wayland) {
    throw Failure(std::string("there is no display: neither DISPLAY nor WAYLAND_DISPLAY is set. ") +
                  kWaysWithoutDisplay);
  }
}

// Qt aborts when it can't reach a display, after a page about plug-ins.
void explain_failed_start(QtMsgType type, const QMessageLogContext& /*context*/,
                          const QString& message) {
  static QString cause;
  if (cause.isEmpty() && type != QtDebugMsg) cause = message.section('\n', 0, 0).trimmed();
  if (type != QtFatalMsg) return;
  report_failure("cannot open the display (" + cause.toStdString() + "). " + kWaysWithoutDisplay);
  std::_Exit(kExitFailure);
}

void apply_palette(PaletteChoice choice) {
  if (choice == PaletteChoice::kSystem) return;
  QApplication::setStyle("Fusion");  // other styles may ignore the palette
  const QPalette palette = choice == PaletteChoice::kDark ? dark_palette() : light_palette();
  QApplication::setPalette(palette);
  QToolTip::setPalette(palette);
}

QSize window_size(const Options& options) {
  const WindowSize wanted = options.size.value_or(WindowSize{});
  const QSize size(wanted.width, wanted.height);
  if (options.size || options.screenshot) return size;
  return size.boundedTo(QApplication::primaryScreen()->availableSize() * 0.92);
}

bool has_wanted_finding(const Workspace& workspace, const Options& options) {
  return options.finding.value_or(0) <= std::ssize(workspace.document().analysis.findings);
}

std::vector<TraceTab*> open_traces(MainWindow& window, const Options& options) {
  std::vector<TraceTab*> tabs;
  for (const std::filesystem::path& path : options.traces) {
    TraceTab* tab = tabs.emplace_back(window.open(path));
    const auto arrange = [tab, &options] {
      Workspace* workspace = tab->workspace();
      if (workspace == nullptr) return;
      if (options.finding && has_wanted_finding(*workspace, options)) {
        workspace->selection().select_finding(*options.finding - 1, Selection::Zoom::kToEvent);
      }
      workspace->show_view(options.view);
    };
    QObject::connect(tab, &TraceTab::settled, tab, arrange, Qt::SingleShotConnection);
  }
  if (!tabs.empty()) window.show_tab(tabs.front());
  return tabs;
}

// Through stdio, since Qt's file names can't hold bytes that are not UTF-8.
void save_png(const QPixmap& picture, const std::filesystem::path& path) {
  QBuffer png;
  picture.save(&png, "PNG");
  std::FILE* file = std::fopen(path.c_str(), "wb");
  bool saved = file != nullptr;
  if (saved) {
    saved = std::fwrite(png.data().constData(), png.data().size(), 1, file) == 1;
    saved = std::fclose(file) == 0 && saved;
  }
  if (!saved) throw Failure("cannot write " + path.string() + ": " + std::strerror(errno));
}

void take_screenshot(MainWindow& window, const std::vector<TraceTab*>& tabs,
                     const Options& options) {
  while (std::ranges::any_of(tabs, &TraceTab::loading)) {
    QApplication::processEvents(QEventLoop::WaitForMoreEvents);
  }
  for (const TraceTab* tab : tabs) {
    if (tab->workspace() == nullptr) throw Failure(tab->error().toStdString());
  }
  if (!tabs.empty() && !has_wanted_finding(*tabs.front()->workspace(), options)) {
    const std::size_t count = tabs.front()->workspace()->document().analysis.findings.size();
    throw Failure("there is no finding " + std::to_string(*options.finding) + ": " +
                  tabs.front()->path().string() + " has " + analyzer::counted(count, "finding"));
  }
  // Each round of layout can ask for another, and the last for a replot.
  for (int round = 0; round < 5; ++round) QApplication::processEvents();
  save_png(window.grab(), *options.screenshot);
}

}  // namespace

void run_app(const Options& options) {
  choose_platform(options.screenshot.has_value());
  std::string name = "gprof-gui";
  std::array<char*, 2> arguments = {name.data(), nullptr};
  int count = 1;
  const QtMessageHandler usual = qInstallMessageHandler(explain_failed_start);
  const QApplication application(count, arguments.data());
  qInstallMessageHandler(usual);
  apply_palette(options.palette);

  MainWindow window;
  window.setAttribute(Qt::WA_DontShowOnScreen, options.screenshot.has_value());
  window.resize(window_size(options));
  const std::vector<TraceTab*> tabs = open_traces(window, options);
  window.show();
  if (options.screenshot) {
    take_screenshot(window, tabs, options);
  } else {
    QApplication::exec();
  }
}

void report_failure(std::string_view message) {
  std::fprintf(stderr, "gprof-gui: %s\n", analyzer::safe_text(message).c_str());
}

}  // namespace gprof::gui
