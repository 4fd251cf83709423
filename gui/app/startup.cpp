#include "gui/app/startup.h"

#include <QApplication>
#include <QBuffer>
#include <QIcon>
#include <QScreen>
#include <QStyleFactory>
#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"
#include "gui/app/main_window.h"
#include "gui/app/trace_tab.h"
#include "gui/app/workspace.h"
#include "gui/compare/compare_page.h"
#include "gui/system/files.h"
#include "gui/system/settings.h"

namespace gprof::gui {
namespace {

constexpr const char* kWaysWithoutDisplay =
    "Use --screenshot FILE.png or gprof-analyze report here, or copy the trace to a desktop.";

void choose_platform(const Options& options) {
  if (!options.platform.empty()) qputenv("QT_QPA_PLATFORM", options.platform.c_str());
  if (!qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) return;
  const bool x11 = !qEnvironmentVariableIsEmpty("DISPLAY");
  const bool wayland = !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY");
  if (options.screenshot) {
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

PaletteChoice wanted_palette(const Options& options) {
  if (options.palette) return *options.palette;
  return palette_named(remembered("palette").toString().toStdString())
      .value_or(PaletteChoice::kSystem);
}

void set_size(MainWindow& window, const Options& options) {
  if (!options.size && window.restore_geometry()) return;
  const WindowSize wanted = options.size.value_or(WindowSize{});
  const QSize size(wanted.width, wanted.height);
  window.resize(options.size || options.screenshot
                    ? size
                    : size.boundedTo(QApplication::primaryScreen()->availableSize() * 0.92));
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
      if (options.before) workspace->compare_with(*options.before);
      if (options.view) workspace->show_view(*options.view);
      for (const std::string& title : options.tabs) workspace->show_tab(title.c_str());
    };
    QObject::connect(tab, &TraceTab::settled, tab, arrange, Qt::SingleShotConnection);
  }
  if (!tabs.empty()) window.show_tab(tabs.front());
  return tabs;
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
  for (const std::string& title : options.tabs) {
    if (tabs.empty() || tabs.front()->workspace()->show_tab(title.c_str())) continue;
    throw Failure("this view has no tab '" + title + "'");
  }
  // Each round of layout can ask for another, and the last for a replot.
  for (int round = 0; round < 5; ++round) {
    QApplication::processEvents();
    while (Task::any_busy()) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
  }
  for (const ComparePage* page : window.findChildren<ComparePage*>()) {
    if (!page->error().isEmpty()) throw Failure(page->error().toStdString());
  }
  QBuffer png;
  window.grab().save(&png, "PNG");
  if (const auto error = write_picture(*options.screenshot, png.data(), window)) {
    throw Failure(*error);
  }
}

}  // namespace

void run_app(const Options& options) {
  choose_platform(options);
  std::string name = "gprof-gui";
  std::array<char*, 2> arguments = {name.data(), nullptr};
  int count = 1;
  const QtMessageHandler usual = qInstallMessageHandler(explain_failed_start);
  const QApplication application(count, arguments.data());
  qInstallMessageHandler(usual);
  QApplication::setWindowIcon(QIcon(":/gprof-cuda.png"));
  // A screenshot is the same for everyone, and leaves no trace in the recent files.
  if (options.screenshot) leave_settings_alone();
  apply_look(wanted_palette(options));
  if (!options.style.empty() && QApplication::setStyle(options.style.c_str()) == nullptr) {
    throw Failure("Qt has no style " + options.style + "; it has " +
                  QStyleFactory::keys().join(", ").toStdString());
  }

  MainWindow window;
  window.setAttribute(Qt::WA_DontShowOnScreen, options.screenshot.has_value());
  set_size(window, options);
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
