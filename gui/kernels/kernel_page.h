#pragma once

#include <array>

#include "analyzer/queries/launch_plots.h"
#include "gui/document/selection.h"
#include "gui/kernels/roofline_chart.h"
#include "gui/widgets/pane.h"

class QComboBox;
class QLabel;

namespace gprof::gui {

class Chart;

// The selected kernel, or else the top one: its verdict, its counters and its plots.
class KernelPage : public Pane {
  Q_OBJECT

 public:
  KernelPage(const Document& document, Selection& selection);

  void set_scope_of_durations(const QString& scope);

 private:
  QWidget* roofline_and_memory(Selection& selection);
  void follow_selection();
  void show_no_kernel();
  void list_shapes(const analyzer::KernelStats& stats, const analyzer::ShapeStats& chosen);
  void show_durations();
  void show_shape(const analyzer::ShapeStats& shape);

  const Document& document_;
  const Selection& selection_;
  std::optional<Index> kernel_;
  analyzer::Histogram histogram_;
  QLabel* name_;
  QLabel* verdict_;
  QComboBox* shapes_;
  Chart* durations_;
  Chart* peak_;
  Chart* stalls_;
  std::array<Chart*, 3> occupancy_{};  // by Varied
  Chart* roofline_;
  QComboBox* level_;
  Chart* memory_;
  std::vector<RooflineEntry> entries_;
  Task counting_;
};

}  // namespace gprof::gui
