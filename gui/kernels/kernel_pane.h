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

 private:
  void set_up_table();
  void choose(const QModelIndex& index);
  void filter(const QString& text);
  void follow_selection();

  const Document& document_;
  Selection& selection_;
  KernelOrder* order_;
  QTableView* table_;
  QLineEdit* filter_;
  LineLabel* count_;
  bool following_ = false;  // the table's current row is changing, but not by the user's choice
};

}  // namespace gprof::gui
