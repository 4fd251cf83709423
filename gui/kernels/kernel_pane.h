#pragma once

#include "gui/document/selection.h"
#include "gui/widgets/pane.h"

class QLineEdit;
class QTableView;

namespace gprof::gui {

class KernelOrder;
class LineLabel;

// The kernel table and its filter.
class KernelPane : public Pane {
  Q_OBJECT

 public:
  KernelPane(const Document& document, Selection& selection);

  void focus_filter();

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void set_up_table();
  void fit_table();
  void choose(const QModelIndex& index);
  void filter(const QString& text);
  void follow_selection();

  const Document& document_;
  Selection& selection_;
  KernelOrder* order_;
  QTableView* table_;
  QLineEdit* filter_;
  LineLabel* count_;
  int name_width_ = 0;  // that the names need
  int fitted_width_ = 0;
  bool following_ = false;  // the table's current row is changing, but not by the user's choice
};

}  // namespace gprof::gui
