// Drives the real window as a user does: input goes to the window, and Qt finds the widget.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <QLineEdit>
#include <QListView>
#include <QTableView>
#include <filesystem>
#include <string>
#include <vector>

#include "gui/app/main_window.h"
#include "gui/app/trace_tab.h"
#include "gui/app/workspace.h"
#include "gui/source/source_view.h"
#include "gui/timeline/timeline_canvas.h"

namespace gprof::testing {

std::filesystem::path recording(const std::string& name);

// What a reader sees of text that Qt may take for markup.
std::string as_read(const QString& text);

class AppDriver : public ::testing::Test {
 protected:
  AppDriver();

  // Waits until it has loaded or failed, and puts every model under QAbstractItemModelTester.
  void open(const std::filesystem::path& path);
  void wait_for_tab();
  static void settle();

  template <class Widget>
  Widget& find() {
    auto* found = window_.current_tab()->findChild<Widget*>();
    if (found == nullptr) throw std::runtime_error(std::string("no ") + typeid(Widget).name());
    return *found;
  }
  const gui::Document& document() { return find<gui::Workspace>().document(); }
  gui::Selection& selection() { return find<gui::Workspace>().selection(); }
  gui::TimelineCanvas& canvas() { return find<gui::TimelineCanvas>(); }
  const gui::Scene& scene() { return canvas().scene(); }
  const gui::TimeScale& scale() { return scene().scale; }

  // Points are in the widget's coordinates.
  void click(QWidget& widget, QPoint point);
  void double_click(QWidget& widget, QPoint point);
  void drag(QWidget& widget, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {});
  void wheel(QPoint on_canvas, int notches, Qt::KeyboardModifiers modifiers = {});
  std::string tooltip_at(QPoint on_canvas);
  void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
  void type(const std::string& text);

  void click_button(const QString& text);  // the visible one whose text starts so
  void click_finding(int row);
  void click_kernel(const std::string& label);
  void click_heading(const QString& title);

  std::string visible_text();  // of every label and text box in view, a line each
  std::vector<std::string> column(const QString& title);
  std::string marked_line();  // empty unless a source line is both marked and in view
  std::string selected_kernel();
  QRect selected_box() { return scene().box_of(selection().event_ref().value()).value(); }
  gui::EventRef launch_of(const std::string& label, std::size_t number = 0);
  std::optional<QRect> handle_of(gui::EventRef event);  // its tag, flag or caption
  std::vector<std::string> row_names();

  gui::MainWindow window_;

 private:
  QPoint in_window(QWidget& widget, QPoint point) { return widget.mapTo(&window_, point); }
  int column_number(const QString& title);
};

}  // namespace gprof::testing
