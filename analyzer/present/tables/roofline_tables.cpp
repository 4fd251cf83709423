#include "analyzer/present/tables/roofline_tables.h"

#include "analyzer/stats/statistics.h"

namespace gprof::analyzer {
namespace {

Value whole_amount(const std::optional<double>& amount) {
  return amount ? Value(capped_count(*amount)) : Value();
}

Value hit_rate(const std::optional<double>& rate, bool had_no_traffic) {
  return had_no_traffic ? Value::nothing() : Value(rate);
}

}  // namespace

Table memory_record(const MemoryTraffic& traffic) {
  static const Columns<MemoryTraffic> columns = {
      {"l1_bytes", Unit::kBytes, "L1 loads and stores", "The sectors of global and local accesses.",
       GPROF_CELL(whole_amount(row.l1_bytes))},
      {"texture_bytes", Unit::kBytes, "textures", "The sectors of texture and surface accesses.",
       GPROF_CELL(whole_amount(row.texture_bytes))},
      {"l1_hit_rate", Unit::kShare, "L1 hits", "Of the sectors of both.",
       GPROF_CELL(hit_rate(row.l1_hit_rate, row.l1_bytes == 0 && row.texture_bytes == 0))},
      {"shared_bytes", Unit::kBytes, "shared wavefronts", "128 bytes for each.",
       GPROF_CELL(whole_amount(row.shared_bytes))},
      {"constant_requests", Unit::kCount, "constant requests",
       "One for each address in a warp's load instruction.",
       GPROF_CELL(whole_amount(row.constant_requests))},
      {"tma_read_bytes", Unit::kBytes, "read by TMA", "Bulk copies into shared memory.",
       GPROF_CELL(whole_amount(row.tma_read_bytes))},
      {"l2_read_bytes", Unit::kBytes, "L2 read", "By the SMs.",
       GPROF_CELL(whole_amount(row.l2_read_bytes))},
      {"l2_write_bytes", Unit::kBytes, "L2 written", "By the SMs.",
       GPROF_CELL(whole_amount(row.l2_write_bytes))},
      {"l2_atomic_bytes", Unit::kBytes, "L2 atomics", "The sectors of global atomics.",
       GPROF_CELL(whole_amount(row.l2_atomic_bytes))},
      {"l2_hit_rate", Unit::kShare, "L2 hits", "Of all its sectors, from a cold start.",
       GPROF_CELL(row.l2_hit_rate)},
  };
  return record_of(columns, traffic);
}

Table live_record(const ShapeStats& shape) {
  struct Row {
    LiveTotal live;
    std::optional<bool> replay_agrees;

    [[nodiscard]] Value bytes(LiveFigure figure) const {
      const std::optional<double> rate = live.mean(figure);
      return rate ? Value(capped_count(live.bytes_at(*rate))) : Value();
    }
  };
  static const Columns<Row> columns = {
      {"launches", Unit::kReal, "sampled", "Its launches that ran alone in a burst.",
       GPROF_CELL(row.live.launches)},
      {"dram_read_bytes", Unit::kBytes, "DRAM read", "In a mean launch.",
       GPROF_CELL(row.bytes(LiveFigure::kDramRead))},
      {"dram_write_bytes", Unit::kBytes, "DRAM written", "While a mean launch ran.",
       GPROF_CELL(row.bytes(LiveFigure::kDramWritten))},
      {"nvlink_bytes", Unit::kBytes, "NVLink", "Likewise, in both directions.",
       GPROF_CELL(row.bytes(LiveFigure::kNvlink))},
      {"tensor_share", Unit::kShare, "tensor cores", "At work, of its time.",
       GPROF_CELL(row.live.mean(LiveFigure::kTensor))},
      {"replay_agrees", Unit::kFlag, "replay agrees", "Whether its replay did as much work.",
       GPROF_CELL(row.replay_agrees)},
  };
  return record_of(columns, Row{shape.live.value_or(LiveTotal{}), shape.verdict.replay_agrees});
}

Table roofline_table(const Roofline& levels) {
  static const Columns<LevelRoof> columns = {
      {"level", Unit::kWord, "level", "dram, l2 or l1.", GPROF_CELL(name_of(row.level))},
      {"bytes", Unit::kBytes, "moved", "In one launch.", GPROF_CELL(whole_amount(row.bytes))},
      {"peak_bytes_per_second", Unit::kBytesPerSecond, "peak", "The most that this level moves.",
       GPROF_CELL(row.peak_bandwidth)},
      {"intensity", Unit::kReal, "FLOPs a byte", "The arithmetic intensity at this level.",
       GPROF_CELL(row.bytes == 0 ? Value::nothing() : Value(row.intensity))},
      {"roof_flops_per_second", Unit::kFlopsPerSecond, "allows", "The peak times the intensity.",
       GPROF_CELL(row.bytes == 0 ? Value::nothing() : Value(row.roof))},
  };
  return {columns, levels.size(), [levels](std::size_t row) { return levels[row]; }};
}

}  // namespace gprof::analyzer
