#include "gui/kernels/kernel_table.h"

#include <QHeaderView>
#include <QScopedValueRollback>

#include "analyzer/text/units.h"
#include "gui/kernels/kernel_model.h"
#include "gui/widgets/plain_text.h"

namespace gprof::gui {

KernelTable::KernelTable(const Document& document, Selection& selection)
    : Table("Kernels"), document_(document), selection_(selection) {
  auto* kernels = new KernelModel(document, this);
  order_ = new KernelOrder(kernels, this);
  set_model(order_);
  horizontalHeader()->setSortIndicator(KernelModel::kTotalColumn, Qt::DescendingOrder);
  setSortingEnabled(true);

  const auto follow_range = [this, kernels] {
    kernels->set_totals(selection_.range_totals());
    KernelTable::set_filter(filter_);
  };
  follow_range();
  connect(&selection, &Selection::range_totals_changed, this, follow_range);
  connect(&selection, &Selection::changed, this, &KernelTable::follow_selection);
  connect(this, &Table::chosen, this, [&selection](const QModelIndex& index) {
    selection.select_kernel(index.data(KernelModel::kKernelRole).toUInt(),
                            Selection::Zoom::kToEvent);
  });
}

void KernelTable::set_filter(const QString& text) {
  filter_ = text;
  {
    const QScopedValueRollback following(following_, true);
    order_->setFilterFixedString(text);
  }
  follow_selection();
  const std::size_t all = document_.analysis.kernels.size();
  set_count_text(count_of_all(order_->rowCount(), all));
  set_empty_text(why_empty("kernels", all, !text.isEmpty(), selection_.range().has_value()));
}

void KernelTable::follow_selection() {
  QModelIndex index;
  if (const std::optional<Index> kernel = selection_.kernel()) {
    const auto rank = static_cast<int>(document_.kernel_ranks[*kernel]);
    index = order_->mapFromSource(order_->sourceModel()->index(rank, 0));
  }
  show_row(index.isValid() ? std::optional(index.row()) : std::nullopt);
}

QString count_of_all(std::uint64_t count, std::uint64_t all) {
  return shown((count < all ? analyzer::format_count(count) + " of " : "") +
               analyzer::format_count(all));
}

QString why_empty(const QString& what, std::uint64_t all, bool filtered, bool in_range) {
  if (all == 0) return "This trace holds no " + what + ".";
  return "No " + what + (filtered ? " match the filter" : "") +
         (in_range ? " in the selected range" : "") + ".";
}

}  // namespace gprof::gui
