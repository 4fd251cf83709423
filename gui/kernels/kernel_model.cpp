#include "gui/kernels/kernel_model.h"

#include <array>

#include "analyzer/report/explain.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/table.h"

namespace gprof::gui {
namespace {

using analyzer::Access;
using analyzer::KernelStats;

constexpr int kBoundColumn = 5;

// The times are those within the range; the counts are of one launch, whenever it ran.
struct KernelRow : analyzer::KernelTotal {
  const KernelStats& stats;

  [[nodiscard]] const analyzer::ShapeStats& main_shape() const { return stats.main_shape(); }
};

struct Cell {
  std::string text{analyzer::kNotMeasured};
  std::optional<double> number;
};

template <class T, class Format>
Cell cell_of(const std::optional<T>& value, Format format) {
  return value ? Cell{format(*value), static_cast<double>(*value)} : Cell{};
}

Cell count_cell(std::uint64_t count) {
  return {analyzer::format_count(count), static_cast<double>(count)};
}

Cell efficiency_cell(const KernelRow& kernel, Access access) {
  const analyzer::ShapeStats& shape = kernel.main_shape();
  if (shape.source && shape.source->traffic(access).actual == 0) return {"none"};
  return cell_of(shape.efficiency(access), analyzer::format_share);
}

struct Column {
  const char* title;
  const char* meaning;
  Cell (*cell)(const KernelRow&);
};

constexpr auto kColumns = std::to_array<Column>({
    {"Kernel", "A short name. The whole one is in the tooltip, and under Details.", nullptr},
    {"Total", "GPU time of all launches. ~ marks a total that includes an estimate.",
     [](const KernelRow& kernel) {
       return cell_of(kernel.timing.total,
                      [&](Time) { return analyzer::format_total(kernel.timing); });
     }},
    {"Share", "Of all kernel time.",
     [](const KernelRow& kernel) { return cell_of(kernel.share, analyzer::format_share); }},
    {"Launches", "Every launch that the program made.",
     [](const KernelRow& kernel) { return count_cell(kernel.timing.launches); }},
    {"Median", "The median duration of the timed launches.",
     [](const KernelRow& kernel) {
       return cell_of(kernel.timing.median, analyzer::format_duration);
     }},
    {"Bound by", "What limits it: memory, compute, latency or too little work.",
     [](const KernelRow& kernel) {
       const std::optional<analyzer::Bound> bound = kernel.main_shape().verdict.bound;
       return bound ? Cell{analyzer::bound_in_words(*bound), static_cast<double>(*bound)} : Cell{};
     }},
    {"Load\nefficiency", "Global loads: ideal sectors over actual sectors.",
     [](const KernelRow& kernel) { return efficiency_cell(kernel, Access::kLoad); }},
    {"Store\nefficiency", "Global stores: ideal sectors over actual sectors.",
     [](const KernelRow& kernel) { return efficiency_cell(kernel, Access::kStore); }},
    {"Bank\nconflicts", "Shared-memory wavefronts beyond the ideal, in one launch.",
     [](const KernelRow& kernel) {
       const auto& counts = kernel.main_shape().source;
       if (!counts) return Cell{};
       const analyzer::Traffic& shared = counts->traffic(Access::kShared);
       return shared.actual == 0 || shared.ratio() ? count_cell(shared.excess()) : Cell{};
     }},
    {"Divergent\nbranches", "Branches at which a warp split, in one launch.",
     [](const KernelRow& kernel) {
       const auto& counts = kernel.main_shape().source;
       return counts && !counts->memory_only ? count_cell(counts->divergent_branches) : Cell{};
     }},
    {"Achieved\noccupancy", "The share of an SM's warp slots that were in use.",
     [](const KernelRow& kernel) {
       return cell_of(kernel.main_shape().achieved_occupancy(), analyzer::format_share);
     }},
    {"Theoretical\noccupancy", "The most that the block size, registers and shared memory allow.",
     [](const KernelRow& kernel) {
       const auto& occupancy = kernel.main_shape().occupancy;
       return occupancy ? Cell{analyzer::format_share(occupancy->share), occupancy->share} : Cell{};
     }},
    {"Registers", "For each thread.",
     [](const KernelRow& kernel) {
       return cell_of(kernel.main_shape().known_resources.registers_per_thread,
                      analyzer::format_count);
     }},
    {"Static\nshared", "Shared memory that the kernel declares, for each block.",
     [](const KernelRow& kernel) {
       return cell_of(kernel.main_shape().known_resources.static_shared_bytes,
                      analyzer::format_bytes);
     }},
    {"Dynamic\nshared", "Shared memory that the launch asks for, for each block.",
     [](const KernelRow& kernel) {
       return cell_of(kernel.main_shape().known_resources.dynamic_shared_bytes,
                      analyzer::format_bytes);
     }},
});

}  // namespace

KernelModel::KernelModel(const Document& document, QObject* parent)
    : QAbstractTableModel(parent), document_(document) {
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
  return parent.isValid() ? 0 : static_cast<int>(kColumns.size());
}

QVariant KernelModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  constexpr std::size_t kLongestTooltip = 600;
  const KernelStats& stats = document_.analysis.kernels[index.row()];
  const analyzer::Kernel& kernel = document_.trace.kernels[stats.kernel];
  const auto cell = [&] {
    return index.column() == kNameColumn
               ? Cell{kernel.label}
               : kColumns[index.column()].cell({totals_[stats.kernel], stats});
  };
  switch (role) {
    case Qt::DisplayRole:
      return shown(cell().text);
    case Qt::ToolTipRole:
      if (index.column() != kNameColumn) return {};
      return literal_html(
          shown(analyzer::elide_middle(analyzer::safe_text(kernel.name), kLongestTooltip)));
    case Qt::TextAlignmentRole:
      return cell_alignment(index.column() == kNameColumn || index.column() == kBoundColumn);
    case kNumberRole:
      if (const std::optional<double> number = cell().number) return *number;
      return {};
    case kLaunchesRole:
      return qulonglong{totals_[stats.kernel].timing.launches};
    case kRankRole:
      return index.column() == kNameColumn || index.column() == kShareColumn ? index.row()
                                                                             : QVariant();
    case kFlagRole:
      if (const auto flag = document_.analysis.kernel_flags[stats.kernel])
        return static_cast<int>(*flag);
      return {};
    case kBarRole:
      return index.column() == kShareColumn ? data(index, kNumberRole) : QVariant();
    case kToneRole:
      if (index.column() == kNameColumn || cell().number) return {};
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
  if (orientation != Qt::Horizontal || section < 0 || section >= std::ssize(kColumns)) return {};
  if (role == Qt::DisplayRole) return kColumns[section].title;
  if (role == Qt::ToolTipRole) return kColumns[section].meaning;
  return role == Qt::TextAlignmentRole
             ? cell_alignment(section == kNameColumn || section == kBoundColumn)
             : QVariant();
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
  if (left.column() == KernelModel::kNameColumn)
    return QSortFilterProxyModel::lessThan(left, right);
  const QVariant first = left.data(KernelModel::kNumberRole);
  const QVariant second = right.data(KernelModel::kNumberRole);
  if (first.isValid() != second.isValid()) {
    return first.isValid() == (sortOrder() == Qt::AscendingOrder);
  }
  return first.toDouble() < second.toDouble();
}

}  // namespace gprof::gui
