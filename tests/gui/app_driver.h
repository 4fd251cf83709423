// Drives the real window as a user does: input goes to the window, and Qt finds the widget.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <QLineEdit>
#include <filesystem>
#include <string>
#include <vector>

#include "gui/app/main_window.h"
#include "gui/app/trace_tab.h"
#include "gui/app/workspace.h"
#include "gui/charts/chart.h"
#include "gui/findings/finding_list.h"
#include "gui/source/source_view.h"
#include "gui/timeline/timeline_canvas.h"
#include "gui/widgets/table.h"

namespace gprof::testing {

inline constexpr const char* kAnalyzerProgram = GPROF_BIN_DIR "/gprof-analyze";

std::filesystem::path recording(const std::string& name);

// What a reader sees of text that Qt may take for markup.
std::string as_read(const QString& text);

class AppDriver : public ::testing::Test {
 protected:
  AppDriver();

  // Waits until it has loaded or failed.
  void open(const std::filesystem::path& path, gui::View view = gui::View::kTimeline);
  void wait_for_tab();
  void show(gui::View view);
  // Waits for all background work, and puts every model under QAbstractItemModelTester.
  void settle();

  // One that is visible, or else one in the current view, or else any. `name` is its accessible
  // one.
  template <class Widget>
  Widget& find(const QString& name = {}) {
    Widget* best = nullptr;
    for (Widget* widget : window_.findChildren<Widget*>()) {
      if (!name.isEmpty() && widget->accessibleName() != name) continue;
      if (best == nullptr || nearness(*widget) > nearness(*best)) best = widget;
    }
    if (best == nullptr) {
      throw std::runtime_error(std::string("no ") + typeid(Widget).name() + " " +
                               name.toStdString());
    }
    return *best;
  }
  gui::Table& table(const QString& name = "Kernels") { return find<gui::Table>(name); }
  gui::Chart& chart(const QString& name) { return find<gui::Chart>(name); }
  const gui::Document& document() { return find<gui::Workspace>().document(); }
  gui::Selection& selection() { return find<gui::Workspace>().selection(); }
  gui::TimelineCanvas& canvas() { return find<gui::TimelineCanvas>(); }
  const gui::Scene& scene() { return canvas().scene(); }
  const gui::TimeScale& scale() { return scene().scale; }

  // Points are in the widget's coordinates.
  void click(QWidget& widget, QPoint point, Qt::KeyboardModifiers modifiers = {});
  void double_click(QWidget& widget, QPoint point);
  void drag(QWidget& widget, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {});
  void wheel(QPoint on_canvas, int notches, Qt::KeyboardModifiers modifiers = {});
  std::string tooltip_at(QPoint on_canvas);
  void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
  void type(const std::string& text);

  void click_button(const QString& text);  // the visible one whose text starts so
  void click_tab(const QString& title);    // of a pane in the current view
  void click_row(gui::Table& rows, int row, Qt::KeyboardModifiers modifiers = {});
  void click_bar(gui::Chart& plot, std::size_t bar);
  void choose(const QString& combo_box, const QString& item);
  // Opens the first from the menu bar. Each is the start of an item's text.
  void use_menu(const QStringList& path);
  void pick_from_popup(const QString& text);
  // The next file dialog gets this name typed into it.
  void answer_file_dialog(const std::filesystem::path& path);
  std::string dismiss_message();  // returns what the box said
  void click_finding(int row);
  void click_kernel(const std::string& label);
  void click_heading(const QString& title, const QString& of = "Kernels");

  std::string visible_text();  // of every label, text box and plot in view, a line each
  std::vector<std::string> column(const QString& title, const QString& of = "Kernels");
  std::string marked_line();  // empty unless a source line is both marked and in view
  std::string selected_kernel();
  QRect selected_box() { return scene().box_of(selection().event_ref().value()).value(); }
  gui::EventRef launch_of(const std::string& label, std::size_t number = 0);
  std::optional<QRect> handle_of(gui::EventRef event);  // its tag, flag or caption
  std::vector<std::string> row_names();

  gui::MainWindow window_;

 private:
  QPoint in_window(QWidget& widget, QPoint point) { return widget.mapTo(&window_, point); }
  bool click_tab_if_any(const QString& title);  // for what only some views keep under a tab
  int nearness(const QWidget& widget);
  int column_number(const QString& title, const QString& of);
};

}  // namespace gprof::testing
