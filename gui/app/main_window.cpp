#include "gui/app/main_window.h"

#include <QFileDialog>
#include <QMenuBar>
#include <QMessageBox>
#include <QStackedWidget>
#include <QTabWidget>

#include "gui/app/message_page.h"
#include "gui/app/trace_tab.h"
#include "gui/app/workspace.h"
#include "gui/widgets/plain_text.h"

namespace gprof::gui {
namespace {

const std::vector<analyzer::Detail>& timeline_controls() {
  static const std::vector<analyzer::Detail> kControls = {
      {"Wheel, + and -, W and S", "zoom"},
      {"Drag, Shift+wheel, Left and Right, A and D", "move through time"},
      {"Wheel over the names, Up and Down", "scroll the rows"},
      {"Drag on the ruler, Shift+drag, right drag", "zoom to a range"},
      {"Click", "select; zoom to a kernel too thin to read"},
      {"Double click, F, Enter", "zoom to the selection"},
      {"Backspace", "undo a jump"},
      {"Home, 0", "show all GPU work, the whole run"},
      {"N and P", "next and previous launch of the kernel"},
      {". and ,", "next and previous event in the lane"},
      {"Esc", "select nothing"}};
  return kControls;
}

}  // namespace

MainWindow::MainWindow() : pages_(new QStackedWidget), tabs_(new QTabWidget) {
  auto* welcome = new MessagePage;
  welcome->show_message("No trace is open", "Record one with:  gprof-collect ./your-program",
                        "Open a trace...");
  connect(welcome, &MessagePage::button_clicked, this, &MainWindow::ask_for_files);

  tabs_->setDocumentMode(true);
  tabs_->setTabsClosable(true);
  tabs_->setMovable(true);
  tabs_->setTabBarAutoHide(true);
  connect(tabs_, &QTabWidget::tabCloseRequested, this,
          [this](int tab) { delete tabs_->widget(tab); });
  connect(tabs_, &QTabWidget::currentChanged, this, &MainWindow::follow_current_tab);

  pages_->addWidget(welcome);
  pages_->addWidget(tabs_);
  setCentralWidget(pages_);
  setMinimumSize(640, 400);
  add_menus();
  follow_current_tab();
}

MainWindow::~MainWindow() {
  tabs_->disconnect(this);  // it reports each tab that goes, even now
}

TraceTab* MainWindow::open(const std::filesystem::path& path) {
  for (TraceTab* tab : tabs_->findChildren<TraceTab*>()) {
    std::error_code missing;
    if (!std::filesystem::equivalent(tab->path(), path, missing)) continue;
    show_tab(tab);
    return tab;
  }
  auto* tab = new TraceTab(path);
  connect(tab, &TraceTab::settled, this, &MainWindow::follow_current_tab);
  const int position = tabs_->addTab(tab, without_mnemonics(shown(path.filename().string())));
  tabs_->setTabToolTip(position, literal_html(shown(path.string())));
  tabs_->setCurrentIndex(position);
  return tab;
}

void MainWindow::show_tab(TraceTab* tab) {
  tabs_->setCurrentWidget(tab);
}

TraceTab* MainWindow::current_tab() const {
  return qobject_cast<TraceTab*>(tabs_->currentWidget());
}

void MainWindow::add_menus() {
  const auto add = [this](QMenu* menu, const QString& text, const QKeySequence& keys,
                          const std::function<void()>& run) {
    QAction* action = menu->addAction(text);
    action->setShortcut(keys);
    connect(action, &QAction::triggered, this, run);
    return action;
  };

  QMenu* file = menuBar()->addMenu("&File");
  add(file, "&Open...", QKeySequence::Open, [this] { ask_for_files(); });
  tab_actions_ += add(file, "&Reload", Qt::Key_F5, [this] {
    current_tab()->load();
    follow_current_tab();
  });
  tab_actions_ += add(file, "&Close", Qt::CTRL | Qt::Key_W, [this] { delete current_tab(); });
  file->addSeparator();
  add(file, "&Quit", Qt::CTRL | Qt::Key_Q, [this] { close(); });

  QMenu* views = menuBar()->addMenu("&View");
  for (int view = 0; view < std::ssize(kViews); ++view) {
    workspace_actions_ +=
        add(views, kViews[view].title, Qt::CTRL | static_cast<Qt::Key>(Qt::Key_1 + view),
            [this, view] { current_workspace()->show_view(static_cast<View>(view)); });
  }
  views->addSeparator();
  workspace_actions_ += add(views, "&Find a kernel", Qt::CTRL | Qt::Key_F,
                            [this] { current_workspace()->find_kernel(); });

  QMenu* help = menuBar()->addMenu("&Help");
  add(help, "&Timeline controls", Qt::Key_F1, [this] {
    QMessageBox::about(
        this, "Timeline controls",
        details_html("Timeline controls", timeline_controls(), palette().text().color()));
  });
  add(help, "&About", {}, [this] {
    QMessageBox::about(this, "About gprof-gui",
                       "gprof-gui " GPROF_VERSION
                       "\n\nBuilt on Qt and QCustomPlot. Free software with no warranty, under the "
                       "GNU General Public License, version 3 or later.");
  });
}

void MainWindow::ask_for_files() {
  for (const QString& name :
       QFileDialog::getOpenFileNames(this, "Open a trace", {}, "Traces (*.gprof);;All files (*)")) {
    open(QFile::encodeName(name).toStdString());
  }
}

void MainWindow::follow_current_tab() {
  const TraceTab* tab = current_tab();
  pages_->setCurrentIndex(tab == nullptr ? 0 : 1);
  // Qt takes [*] in a title for a placeholder, unless it is doubled.
  setWindowTitle(tab == nullptr ? "gprof-gui"
                                : shown(tab->path().filename().string()).replace("[*]", "[*][*]") +
                                      " - gprof-gui");
  for (QAction* action : tab_actions_) action->setEnabled(tab != nullptr);
  for (QAction* action : workspace_actions_) action->setEnabled(current_workspace() != nullptr);
}

Workspace* MainWindow::current_workspace() const {
  return current_tab() == nullptr ? nullptr : current_tab()->workspace();
}

}  // namespace gprof::gui
