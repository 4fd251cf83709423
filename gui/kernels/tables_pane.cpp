#include "gui/kernels/tables_pane.h"

#include <QBoxLayout>
#include <QLineEdit>
#include <QStackedWidget>

#include "gui/kernels/event_table.h"
#include "gui/kernels/kernel_table.h"
#include "gui/widgets/labels.h"

namespace gprof::gui {

TablesPane::TablesPane(const Document& document, Selection& selection, QWidget* first)
    : filter_(new QLineEdit), count_(new LineLabel(LineLabel::Tone::kMuted)) {
  filter_->setPlaceholderText("Filter by name");
  filter_->setAccessibleName(filter_->placeholderText());
  filter_->setClearButtonEnabled(true);
  filter_->setMaximumWidth(fontMetrics().averageCharWidth() * 28);
  header_->addStretch();
  header_->addWidget(count_);
  header_->addWidget(filter_);

  if (first != nullptr) add_tab(first->accessibleName(), first);
  using analyzer::EventKind;
  for (Table* table : std::initializer_list<Table*>{
           new KernelTable(document, selection),
           new EventTable("Launches", EventKind::kLaunch, document, selection),
           new EventTable("Copies", EventKind::kCopy, document, selection),
           new EventTable("API calls", EventKind::kCall, document, selection)}) {
    add_tab(table->accessibleName(), table);
    connect(table, &Table::counted, this, &TablesPane::follow_current_tab);
    connect(filter_, &QLineEdit::textChanged, table,
            [table](const QString& text) { table->set_filter(text.trimmed()); });
  }
  connect(filter_, &QLineEdit::returnPressed, this, [this] { current_table()->choose_row(0); });
  connect(contents_, &QStackedWidget::currentChanged, this, &TablesPane::follow_current_tab);
  follow_current_tab();
}

void TablesPane::focus_filter() {
  filter_->setFocus();
  filter_->selectAll();
}

Table* TablesPane::current_table() const {
  return qobject_cast<Table*>(contents_->currentWidget());
}

void TablesPane::follow_current_tab() {
  const Table* table = current_table();
  filter_->setVisible(table != nullptr);
  count_->setText(table != nullptr ? table->count_text() : QString());
  setFocusProxy(contents_->currentWidget());
}

}  // namespace gprof::gui
