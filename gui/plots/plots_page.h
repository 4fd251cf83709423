#pragma once

#include <QWidget>

#include "gui/plots/classic_charts.h"

class QCheckBox;
class QComboBox;

namespace gprof::gui {

class Chart;

// The old Visual Profiler's plots of one run, which all follow the selection and the range.
class PlotsPage : public QWidget {
  Q_OBJECT

 public:
  PlotsPage(const Document& document, Selection& selection);

 private:
  void connect_clicks();
  void count_methods();
  void count_calls();
  void list_counters();
  void choose_counter();
  [[nodiscard]] ClassicCharts charts(const Theme& theme) const;

  const Document& document_;
  Selection& selection_;
  std::vector<analyzer::Method> methods_;
  std::vector<analyzer::CallBar> bars_;
  std::vector<analyzer::CounterSeries> all_series_;
  analyzer::CounterSeries series_;  // the chosen one, within the range
  Chart* by_method_;
  Chart* each_call_;
  Chart* counters_;
  Chart* across_calls_;
  QCheckBox* with_copies_;
  QComboBox* counter_;
  Task counting_methods_;
  Task counting_calls_;
  Task listing_counters_;
};

}  // namespace gprof::gui
