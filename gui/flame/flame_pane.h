#pragma once

#include <array>
#include <functional>
#include <memory>

#include "analyzer/queries/flame.h"
#include "gui/widgets/pane.h"

class QCheckBox;
class QLineEdit;

namespace gprof::gui {

class FlameCanvas;

// The flame graphs of GPU time and of idle time, with their search and their folding.
class FlamePane : public TabbedPane {
 public:
  using LineText = std::function<QString(const analyzer::HostPlace&)>;

  // `choice` is a control to go beside the titles. It and `line_text` may be null.
  explicit FlamePane(QWidget* choice = nullptr, LineText line_text = {});

  // With no times, both graphs show `absence`, and else those that are empty do.
  void show_times(std::shared_ptr<const analyzer::StackTimes> times, const QString& absence);
  void set_remark(const QString& text);
  void focus_search();

  [[nodiscard]] const std::array<FlameCanvas*, 2>& canvases() const { return canvases_; }

 private:
  void lay_out_flames();
  void search();

  std::array<FlameCanvas*, 2> canvases_;
  QLabel* remark_;
  QLabel* found_;
  QCheckBox* with_libraries_;
  QLineEdit* search_;
  LineText line_text_;
  std::shared_ptr<const analyzer::StackTimes> times_;
  QString absence_;
};

}  // namespace gprof::gui
