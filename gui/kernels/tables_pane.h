#pragma once

#include "gui/document/selection.h"
#include "gui/widgets/pane.h"

class QLabel;
class QLineEdit;

namespace gprof::gui {

class Table;

// The tables of kernels, launches, copies, API calls and any graphs, under one filter.
class TablesPane : public TabbedPane {
  Q_OBJECT

 public:
  // `first` is a tab to go before the tables, if there is any.
  TablesPane(const Document& document, Selection& selection, QWidget* first = nullptr);

  void focus_filter();
  [[nodiscard]] bool lists_kernels() const;  // as against copies or calls

 signals:
  void tab_changed();

 private:
  [[nodiscard]] Table* current_table() const;
  void follow_current_tab();

  QLineEdit* filter_;
  QLabel* count_;
  Table* copies_ = nullptr;
  Table* calls_ = nullptr;
};

}  // namespace gprof::gui
