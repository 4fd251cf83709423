#include "gui/source/instruction_table.h"

#include <QApplication>
#include <QHeaderView>
#include <QScopedValueRollback>

#include "analyzer/text/units.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/theme.h"

namespace gprof::gui {

InstructionTable::InstructionTable(const Document& document)
    : TextTable("Instructions", /*wide_column=*/1, /*least_letters=*/32), document_(document) {
  setFont(fixed_font(font()));
  horizontalHeader()->setFont(QApplication::font());
  verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 2);
}

void InstructionTable::show_profile(const analyzer::CodeProfile& profile,
                                    analyzer::CodeMeasure measure) {
  constexpr std::array kTitles = {"Samples", "Executed", "Sectors", "Wavefronts", "Divergent"};
  profile_ = &profile;
  measure_ = measure;
  std::uint64_t most = 1;
  for (const auto& instruction : profile.instructions) {
    most = std::max(most, instruction.of(measure));
  }
  std::vector<TextRow> rows;
  rows.reserve(profile.instructions.size());
  for (const analyzer::CodeInstruction& instruction : profile.instructions) {
    const std::uint64_t count = instruction.of(measure);
    const analyzer::Location& at = instruction.location;
    const bool ran =
        profile.memory_only || instruction.counts.executed > 0 || instruction.stalls.samples > 0;
    const TextCell offset{QString("%1").arg(at.offset, 4, 16, QChar('0')), CellTone::kMuted};
    const TextCell sass{shown(instruction.sass), ran ? CellTone::kNormal : CellTone::kMuted};
    TextRow& row = rows.emplace_back(
        TextRow{{count == 0 ? "" : shown(analyzer::format_count(count)), CellTone::kNormal,
                 static_cast<double>(count) / static_cast<double>(most)},
                profile.has_sass ? sass : offset,
                {shown(analyzer::remark_on(document_.trace, instruction))},
                {shown(analyzer::format_lanes(instruction)), CellTone::kMuted},
                {at.line == 0 ? "" : QString::number(at.line), CellTone::kMuted}});
    if (profile.has_sass) row.push_back(offset);
  }
  std::vector<TextColumn> columns = {{kTitles[static_cast<std::size_t>(measure)]},
                                     {profile.has_sass ? "Instruction" : "Offset", true},
                                     {"Remark", true},
                                     {"Lanes"},
                                     {"Line"}};
  if (profile.has_sass) columns.push_back({"Offset"});
  set(std::move(columns), std::move(rows));
}

void InstructionTable::show_location(const analyzer::Location& location) {
  if (profile_ == nullptr) return;
  const std::vector<analyzer::CodeInstruction>& code = profile_->instructions;
  QItemSelection rows;
  std::optional<int> hottest;
  for (int row = 0; row < std::ssize(code); ++row) {
    const analyzer::Location& at = code[row].location;
    const bool there = location.source == analyzer::kNone
                           ? at.function == location.function && at.offset == location.offset
                           : at.source == location.source && at.line == location.line;
    if (!there) continue;
    rows.select(model()->index(row, 0), model()->index(row, model()->columnCount() - 1));
    if (!hottest || code[row].of(measure_) > code[*hottest].of(measure_)) hottest = row;
  }
  const QScopedValueRollback following(following_, true);
  selectionModel()->select(rows, QItemSelectionModel::ClearAndSelect);
  if (!hottest) return;
  selectionModel()->setCurrentIndex(model()->index(*hottest, 0), QItemSelectionModel::NoUpdate);
  scrollTo(currentIndex(), PositionAtCenter);
}

}  // namespace gprof::gui
