#include "gui/kernels/tables_pane.h"

#include <QBoxLayout>
#include <QLineEdit>
#include <QStackedWidget>

#include "analyzer/present/document.h"
#include "analyzer/present/tables/tables.h"
#include "gui/kernels/event_table.h"
#include "gui/kernels/graph_table.h"
#include "gui/kernels/kernel_table.h"
#include "gui/widgets/labels.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/text_model.h"

namespace gprof::gui {
namespace {

// Stands in for a table of events, where the file has only their totals.
class TotalsTable : public TextTable {
 public:
  TotalsTable(const QString& name, const analyzer::Table& totals)
      : TextTable(name), totals_(grid_of(totals).rows) {
    TotalsTable::set_filter({});
  }

  void set_filter(const QString& text) override {
    std::vector<TextRow> rows;
    for (const std::vector<analyzer::Cell>& total : totals_) {
      if (!shown(total.front().words()).contains(text, Qt::CaseInsensitive)) continue;
      rows.emplace_back();
      for (const analyzer::Cell& cell : total) rows.back().push_back({shown(cell.words())});
    }
    set_count_text(count_of_all(rows.size(), totals_.size()));
    set_empty_text(why_empty("such totals", totals_.size(), true, false));
    set({{"Name", true}, {"Calls"}, {"Time in the whole file"}}, std::move(rows));
  }

 private:
  std::vector<std::vector<analyzer::Cell>> totals_;
};

}  // namespace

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
  const auto events = [&](const QString& name, EventKind kind,
                          const analyzer::Table& totals) -> Table* {
    if (document.trace.has_only_totals()) return new TotalsTable(name, totals);
    return new EventTable(name, kind, document, selection);
  };
  copies_ =
      events("Copies", EventKind::kCopy,
             copy_table(document.trace, document.analysis).only({"kind", "count", "total_ns"}));
  calls_ =
      events("API calls", EventKind::kCall,
             api_call_table(document.trace, document.analysis).only({"name", "count", "total_ns"}));
  std::vector<Table*> tables = {new KernelTable(document, selection),
                                new EventTable("Launches", EventKind::kLaunch, document, selection),
                                copies_, calls_};
  if (!document.trace.graph_nodes.empty()) tables.push_back(new GraphTable(document, selection));
  for (Table* table : tables) {
    add_tab(table->accessibleName(), table);
    connect(table, &Table::counted, this, &TablesPane::follow_current_tab);
    connect(filter_, &QLineEdit::textChanged, table,
            [table](const QString& text) { table->set_filter(text.trimmed()); });
  }
  connect(filter_, &QLineEdit::returnPressed, this, [this] { current_table()->choose_row(0); });
  connect(contents_, &QStackedWidget::currentChanged, this, &TablesPane::follow_current_tab);
  connect(contents_, &QStackedWidget::currentChanged, this, &TablesPane::tab_changed);
  follow_current_tab();
}

void TablesPane::focus_filter() {
  filter_->setFocus();
  filter_->selectAll();
}

bool TablesPane::lists_kernels() const {
  return current_table() != copies_ && current_table() != calls_;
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
