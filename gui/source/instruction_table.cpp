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
  listing_ = analyzer::listing_of(document_.trace, profile, measure);
  std::vector<TextRow> rows;
  rows.reserve(listing_.size());
  for (const analyzer::InstructionRun& run : listing_) rows.push_back(row_of(run));
  std::vector<TextColumn> columns = {{kTitles[static_cast<std::size_t>(measure)]},
                                     {profile.has_sass ? "Instruction" : "Offset", true},
                                     {"Remark", true},
                                     {"Lanes"}};
  if (profile.has_lines) columns.push_back({"Line"});
  columns.push_back({profile.has_sass ? "Offset" : "Instructions"});
  set(std::move(columns), std::move(rows));
}

const analyzer::Location& InstructionTable::location_at(int row) const {
  return profile_->instructions[listing_[row].first].location;
}

TextRow InstructionTable::row_of(const analyzer::InstructionRun& run) const {
  const analyzer::CodeInstruction& instruction = profile_->instructions[run.first];
  const auto offset_of = [this](std::size_t at) {
    return QString("%1").arg(profile_->instructions[at].location.offset, 4, 16, QChar('0'));
  };
  const QString offsets =
      offset_of(run.first) + (run.last > run.first ? " to " + offset_of(run.last) : QString());
  const std::uint64_t count = instruction.of(measure_);
  const bool ran =
      profile_->memory_only || instruction.counts.executed > 0 || instruction.stalls.samples > 0;
  TextRow row{{count == 0 ? "" : shown(analyzer::format_count(count)), CellTone::kNormal, run.heat},
              {profile_->has_sass ? shown(instruction.sass) : offsets,
               ran ? CellTone::kNormal : CellTone::kMuted},
              {shown(analyzer::remark_on(document_.trace, *profile_, instruction, measure_))},
              {shown(analyzer::format_lanes(instruction)), CellTone::kMuted}};
  if (const std::uint32_t line = instruction.location.line; profile_->has_lines) {
    row.push_back({line == 0 ? "" : QString::number(line), CellTone::kMuted});
  }
  row.push_back(
      {profile_->has_sass ? offsets : shown(analyzer::format_count(run.last - run.first + 1)),
       CellTone::kMuted});
  return row;
}

void InstructionTable::show_location(const analyzer::Location& location) {
  if (profile_ == nullptr) return;
  const std::vector<analyzer::CodeInstruction>& code = profile_->instructions;
  const auto count_at = [&](int row) { return code[listing_[row].first].of(measure_); };
  QItemSelection rows;
  std::optional<int> hottest;
  for (int row = 0; row < std::ssize(listing_); ++row) {
    const analyzer::Location& at = location_at(row);
    const bool there = location.source == analyzer::kNone
                           ? at.function == location.function && at.offset <= location.offset &&
                                 location.offset <= code[listing_[row].last].location.offset
                           : at.source == location.source && at.line == location.line;
    if (!there) continue;
    rows.select(model()->index(row, 0), model()->index(row, model()->columnCount() - 1));
    if (!hottest || count_at(row) > count_at(*hottest)) hottest = row;
  }
  const QScopedValueRollback following(following_, true);
  selectionModel()->select(rows, QItemSelectionModel::ClearAndSelect);
  if (!hottest) return;
  selectionModel()->setCurrentIndex(model()->index(*hottest, 0), QItemSelectionModel::NoUpdate);
  scrollTo(currentIndex(), PositionAtCenter);
}

}  // namespace gprof::gui
