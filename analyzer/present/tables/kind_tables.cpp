#include "analyzer/present/tables/kind_tables.h"

#include "analyzer/stats/kinds/kernel_kinds.h"

namespace gprof::analyzer {
Time time_of_all_kinds(const Analysis& analysis) {
  Time all = 0;
  for (const KindTotal& total : analysis.kinds) add_capped(all, total.time);
  return all;
}

Table kind_table(const Trace& trace, const Analysis& analysis) {
  static const Columns<RowOf<KindTotal>> columns = {
      {"kind", Unit::kWord, "kind", "Such as gemm or elementwise.",
       GPROF_CELL(name_of(row.item.kind))},
      {"launches", Unit::kCount, "launches", "Of such kernels.", GPROF_CELL(row.item.launches)},
      {"work_ns", Unit::kDuration, "time", "Their time, less any waiting for the kernel before.",
       GPROF_CELL_IF(row.analysis.kernel_time,
                     Value(row.item.time).estimated(row.item.estimated_launches > 0))},
      {"share", Unit::kShare, "share", "Of all kinds' time.",
       GPROF_CELL(share_of(row.item.time, time_of_all_kinds(row.analysis)))},
  };
  return table_of(columns, analysis.kinds, trace, analysis);
}

bool kinds_tell_something(const Analysis& analysis) {
  std::size_t known = 0;
  Time other = 0;
  for (const KindTotal& total : analysis.kinds) {
    if (total.kind == WorkKind::kOther) {
      other = total.time;
    } else {
      ++known;
    }
  }
  return known > 1 && other < time_of_all_kinds(analysis) / 2;
}

Table memory_line_table(const Trace& /*trace*/, const Analysis& analysis) {
  static const Columns<MemoryLine> columns = {
      {"file", Unit::kText, "file", "Of the user's line that allocated it.",
       GPROF_CELL(row.place.file)},
      {"line", Unit::kInteger, "line", "In that file.",
       GPROF_CELL_IF(row.place.line != 0, row.place.line)},
      {"function", Unit::kText, "function", "That holds the line.", GPROF_CELL(row.place.function)},
      {"held_bytes", Unit::kBytes, "at the end", "At its process's last launch.",
       GPROF_CELL(row.at_end)},
      {"held_at_least", Unit::kFlag, "at least",
       "Whether a pool's newest blocks are missing there.", GPROF_CELL(row.may_be_more)},
      {"growth_bytes_per_step", Unit::kBytes, "growth a step",
       "If it was still growing at the last step.", GPROF_CELL(row.growth_per_step)},
      {"out_of_memory_bytes", Unit::kBytes, "when it ran out", "Held when memory ran out.",
       GPROF_CELL(row.at_refusal)},
  };
  return table_of(columns, analysis.memory.lines);
}

Table refusal_record(const Trace& /*trace*/, const Analysis& analysis) {
  static const Columns<MemoryRefusal> columns = {
      {"file", Unit::kText, "file", "Of the user's line that asked.",
       GPROF_CELL_IF(row.place, row.place->file)},
      {"line", Unit::kInteger, "line", "In that file.",
       GPROF_CELL_IF(row.place && row.place->line != 0, row.place->line)},
      {"function", Unit::kText, "function", "That holds the line.",
       GPROF_CELL_IF(row.place, row.place->function)},
      {"asked_bytes", Unit::kBytes, "asked for", "What was refused.", GPROF_CELL(row.bytes)},
      {"held_bytes", Unit::kBytes, "held", "By its process on that GPU.", GPROF_CELL(row.held)},
      {"unattributed_bytes", Unit::kBytes, "without a line", "The part of that with no line.",
       GPROF_CELL(row.unattributed)},
      {"cached_bytes", Unit::kBytes, "cached", "Reserved by PyTorch, and not handed out.",
       GPROF_CELL(row.cached)},
      {"process", Unit::kInteger, "process", "A position in processes.", GPROF_CELL(row.process)},
      {"went_on", Unit::kFlag, "went on", "Whether it launched more work afterwards.",
       GPROF_CELL(row.went_on)},
  };
  const std::optional<MemoryRefusal>& refusal = analysis.memory.refusal;
  return {columns, refusal ? 1U : 0U, [&refusal](std::size_t /*row*/) { return *refusal; }};
}

}  // namespace gprof::analyzer
