#include "gui/app/main_window.h"

#include <QDropEvent>
#include <QMimeData>
#include <QStackedWidget>
#include <QStatusBar>
#include <QTabWidget>

#include "gui/app/trace_tab.h"
#include "gui/app/welcome_page.h"
#include "gui/app/workspace.h"
#include "gui/run/run_panel.h"
#include "gui/system/files.h"
#include "gui/system/messages.h"
#include "gui/system/settings.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/splitter.h"

// A static library's resources must be asked for, and from outside any namespace.
static void load_example_resource() {
  Q_INIT_RESOURCE(example);
}

namespace gprof::gui {
namespace {

constexpr const char* kGeometrySetting = "window";

// By way of bytes, since a name need not be UTF-8.
std::vector<std::filesystem::path> dropped_files(const QMimeData& data) {
  std::vector<std::filesystem::path> paths;
  for (const QUrl& url : data.urls()) {
    if (!url.isLocalFile()) continue;
    paths.emplace_back(
        QByteArray::fromPercentEncoding(url.path(QUrl::FullyEncoded).toLatin1()).toStdString());
  }
  return paths;
}

}  // namespace

MainWindow::MainWindow()
    : pages_(new QStackedWidget), tabs_(new QTabWidget), run_panel_(new RunPanel) {
  auto* welcome = new WelcomePage;
  connect(welcome, &WelcomePage::dialog_wanted, this, &MainWindow::ask_for_files);
  connect(welcome, &WelcomePage::folder_wanted, this, &MainWindow::ask_for_ranks);
  connect(welcome, &WelcomePage::example_wanted, this, &MainWindow::open_example);
  connect(welcome, &WelcomePage::file_wanted, this, &MainWindow::open);
  connect(welcome, &WelcomePage::run_wanted, run_panel_, &RunPanel::ask_and_run);
  connect(run_panel_, &RunPanel::recorded, this, &MainWindow::open_recording);

  tabs_->setDocumentMode(true);
  tabs_->setTabsClosable(true);
  tabs_->setMovable(true);
  tabs_->setTabBarAutoHide(true);
  connect(tabs_, &QTabWidget::tabCloseRequested, this,
          [this](int tab) { delete tabs_->widget(tab); });
  connect(tabs_, &QTabWidget::currentChanged, this, &MainWindow::follow_current_tab);

  pages_->addWidget(welcome);
  pages_->addWidget(tabs_);
  pages_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  setCentralWidget(new Splitter("run", Qt::Vertical, pages_, run_panel_, 0.78));
  run_panel_->hide();
  statusBar()->hide();
  connect(statusBar(), &QStatusBar::messageChanged, this,
          [this](const QString& message) { statusBar()->setVisible(!message.isEmpty()); });
  setMinimumSize(640, 400);
  setAcceptDrops(true);
  add_file_menu();
  add_view_menu();
  add_run_menu();
  add_help_menu();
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
  auto* tab = new TraceTab(with_own_name(path));
  connect(tab, &TraceTab::settled, this, &MainWindow::follow_current_tab);
  connect(tab, &TraceTab::settled, this, [this, tab] {
    const bool is_example =
        example_folder_ && tab->path().parent_path() == path_of(example_folder_->path());
    if (tab->workspace() == nullptr) return;
    if (!is_example) add_recent_file(tab->path());
    connect(tab->workspace(), &Workspace::trial_wanted, run_panel_, &RunPanel::ask_and_try,
            Qt::UniqueConnection);
  });
  const int position =
      tabs_->addTab(tab, without_mnemonics(shown(tab->path().filename().string())));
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

bool MainWindow::restore_geometry() {
  return restoreGeometry(remembered(kGeometrySetting).toByteArray());
}

void MainWindow::closeEvent(QCloseEvent* /*event*/) {
  remember(kGeometrySetting, saveGeometry());
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  if (dropped_files(*event->mimeData()).empty()) return;
  event->setDropAction(Qt::CopyAction);  // a file manager would delete a file that was moved
  event->accept();
}

void MainWindow::dropEvent(QDropEvent* event) {
  for (const std::filesystem::path& path : dropped_files(*event->mimeData())) open(path);
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

void MainWindow::ask_for_files() {
  for (const std::filesystem::path& path : ask_for_traces(this, "Open a trace", /*many=*/true)) {
    open(path);
  }
}

void MainWindow::ask_for_ranks() {
  if (const auto folder = ask_for_folder(this, "Open a folder of ranks")) open(*folder);
}

// The loader reads files, so the copy that the program holds goes to one.
void MainWindow::open_example() {
  load_example_resource();
  if (!example_folder_) example_folder_.emplace();
  const QString path = example_folder_->filePath("tour.gprof");
  if (!example_folder_->isValid() || (!QFile::exists(path) && !QFile::copy(":/tour.gprof", path))) {
    example_folder_.reset();
    return tell(this, "The example cannot be opened",
                "It cannot be written to the temporary folder " + QDir::tempPath());
  }
  open(path_of(path));
}

void MainWindow::open_recording(const std::filesystem::path& trace,
                                const std::optional<std::filesystem::path>& before) {
  TraceTab* tab = open(trace);
  if (!tab->loading()) tab->load();  // an earlier run had that name, and was deleted
  const auto compare = [tab, before] {
    if (before && tab->workspace() != nullptr) tab->workspace()->compare_with(*before);
  };
  connect(tab, &TraceTab::settled, tab, compare, Qt::SingleShotConnection);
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
