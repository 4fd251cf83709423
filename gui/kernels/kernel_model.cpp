#include "gui/kernels/kernel_model.h"

#include "analyzer/present/tables/tables.h"
#include "analyzer/present/wording.h"
#include "analyzer/text/safe_text.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/table.h"

namespace gprof::gui {
namespace {

using analyzer::KernelStats;

constexpr int kFirstColumnOfAShape = 5;

// The times are those within the range; the counts are of one launch, whenever it ran.
analyzer::Table shown_columns(const Document& document,
                              const std::vector<analyzer::KernelTotal>& totals) {
  const auto times = [&totals](Index kernel) {
    return analyzer::KernelTimes(&totals[kernel].timing, totals[kernel].share);
  };
  return kernel_table_within(document.trace, document.analysis, times)
      .reaching(analyzer::Reach::kEverywhere,
                {"label", "work_ns", "share", "launches", "work_median_ns", "bound_by",
                 "global_load_efficiency", "global_store_efficiency", "shared_bank_conflicts",
                 "divergent_branches", "achieved_occupancy", "theoretical_occupancy",
                 "registers_per_thread", "static_shared_bytes", "dynamic_shared_bytes"});
}

bool holds_text(const analyzer::Column& column) {
  return column.unit == analyzer::Unit::kText || column.unit == analyzer::Unit::kWord;
}

// On two lines, so that a column is no wider than its numbers need.
QString title_of(const analyzer::Column& column) {
  QString title = capitalised(column.label);
  const qsizetype blank = title.lastIndexOf(' ');
  if (blank > 0 && !holds_text(column)) title[blank] = '\n';
  return title;
}

}  // namespace

KernelModel::KernelModel(const Document& document, QObject* parent)
    : QAbstractTableModel(parent), document_(document), table_(shown_columns(document, totals_)) {
  set_totals(nullptr);
}

void KernelModel::set_totals(const analyzer::WindowTotals* totals) {
  beginResetModel();
  if (totals != nullptr) {
    totals_ = totals->kernels;
  } else {
    totals_.resize(document_.trace.kernels.size());
    for (const KernelStats& stats : document_.analysis.kernels) {
      totals_[stats.kernel] = {stats.timing, stats.share};
    }
  }
  endResetModel();
}

int KernelModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(document_.analysis.kernels.size());
}

int KernelModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(table_.columns().size());
}

QVariant KernelModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  constexpr std::size_t kLongestTooltip = 600;
  const KernelStats& stats = document_.analysis.kernels[index.row()];
  const analyzer::Kernel& kernel = document_.trace.kernels[stats.kernel];
  const analyzer::Column& column = *table_.columns()[index.column()];
  const auto cell = [&] { return table_.cell(index.row(), column); };
  switch (role) {
    case Qt::DisplayRole:
      // The times beside it are those of all its shapes.
      if (column.key == "bound_by" && stats.shapes.size() > 1 && stats.main_shape().verdict.bound)
        return shown(to_words(cell(), column.unit)) + ", in its top shape";
      return shown(to_words(cell(), column.unit));
    case Qt::ToolTipRole:
      if (index.column() >= kFirstColumnOfAShape && stats.shapes.size() > 1) {
        return literal_html(shown(
            "Of " + analyzer::describe_shape(document_.trace.shapes[stats.main_shape().shape]) +
            ", the shape that takes most time"));
      }
      if (index.column() != kNameColumn) return {};
      return literal_html(
          shown(analyzer::elide_middle(analyzer::safe_text(kernel.name), kLongestTooltip)));
    case Qt::TextAlignmentRole:
      return cell_alignment(holds_text(column));
    case kNumberRole:
      if (const std::optional<double> number = cell().number()) return *number;
      return {};
    case kIsKnownRole:
      return cell().is_known();
    case kLaunchesRole:
      return qulonglong{totals_[stats.kernel].timing.launches};
    case kRankRole:
      return index.column() == kNameColumn || index.column() == kShareColumn ? index.row()
                                                                             : QVariant();
    case kFlagRole:
      if (document_.trace.fault_of(stats.kernel) != nullptr)
        return static_cast<int>(analyzer::Severity::kWarning);
      if (const auto flag = document_.analysis.kernel_flags[stats.kernel])
        return static_cast<int>(*flag);
      return {};
    case kBarRole:
      return index.column() == kShareColumn ? data(index, kNumberRole) : QVariant();
    case kToneRole:
      if (cell().is_known()) return {};
      return static_cast<int>(CellTone::kMuted);
    case kKernelRole:
      return stats.kernel;
    case kSearchRole:
      return shown(kernel.label) + '\n' + shown(kernel.name);
    default:
      return {};
  }
}

QVariant KernelModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || section < 0 || section >= columnCount({})) return {};
  const analyzer::Column& column = *table_.columns()[section];
  if (role == Qt::DisplayRole) return title_of(column);
  if (role == Qt::ToolTipRole) return shown(column.meaning);
  return role == Qt::TextAlignmentRole ? cell_alignment(holds_text(column)) : QVariant();
}

KernelOrder::KernelOrder(KernelModel* kernels, QObject* parent) : QSortFilterProxyModel(parent) {
  setSourceModel(kernels);
  setFilterRole(KernelModel::kSearchRole);
  setFilterCaseSensitivity(Qt::CaseInsensitive);
  setSortCaseSensitivity(Qt::CaseInsensitive);
}

bool KernelOrder::filterAcceptsRow(int row, const QModelIndex& parent) const {
  return sourceModel()->index(row, 0).data(KernelModel::kLaunchesRole).toULongLong() > 0 &&
         QSortFilterProxyModel::filterAcceptsRow(row, parent);
}

bool KernelOrder::lessThan(const QModelIndex& left, const QModelIndex& right) const {
  const bool is_known = left.data(KernelModel::kIsKnownRole).toBool();
  if (is_known != right.data(KernelModel::kIsKnownRole).toBool()) {
    return is_known == (sortOrder() == Qt::AscendingOrder);
  }
  const QVariant number = left.data(KernelModel::kNumberRole);
  if (!number.isValid()) return is_known && QSortFilterProxyModel::lessThan(left, right);
  return number.toDouble() < right.data(KernelModel::kNumberRole).toDouble();
}

}  // namespace gprof::gui
