#pragma once

#include <QWidget>
#include <memory>

#include "analyzer/compare/comparison.h"

class QLabel;

namespace gprof::gui {

class Callout;
class Chart;
class TextTable;

// All that `gprof-analyze diff` prints, and the two runs' times side by side.
class ComparisonView : public QWidget {
  Q_OBJECT

 public:
  ComparisonView();

  // It keeps no reference to the comparison.
  void show_comparison(const analyzer::compare::Comparison& comparison);

 private:
  void show_tables(const analyzer::compare::Comparison& comparison);
  void show_changes(const analyzer::compare::Comparison& comparison);
  void show_chart(const analyzer::compare::Comparison& comparison);

  Callout* card_;
  QLabel* verdict_;
  QLabel* alerts_;
  Chart* chart_;
  TextTable* totals_;
  TextTable* kernels_;
  TextTable* changes_;
};

}  // namespace gprof::gui
