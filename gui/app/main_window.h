#pragma once

#include <QMainWindow>
#include <filesystem>

class QStackedWidget;
class QTabWidget;

namespace gprof::gui {

class TraceTab;
class Workspace;

// The menus, and a tab for each trace.
class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  MainWindow();
  ~MainWindow() override;

  // Returns at once, with the file loading in a tab. A file that is open already keeps its tab.
  TraceTab* open(const std::filesystem::path& path);
  void show_tab(TraceTab* tab);
  [[nodiscard]] TraceTab* current_tab() const;

 private:
  void add_menus();
  void ask_for_files();
  void follow_current_tab();
  [[nodiscard]] Workspace* current_workspace() const;

  QStackedWidget* pages_;  // the welcome, or the tabs
  QTabWidget* tabs_;
  QList<QAction*> tab_actions_;
  QList<QAction*> workspace_actions_;
};

}  // namespace gprof::gui
