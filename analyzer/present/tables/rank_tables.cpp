// The ranks together: their collectives, who waited in them, and their hosts' clocks.
#include "analyzer/model/nccl_kernels.h"
#include "analyzer/present/tables/tables.h"
#include "analyzer/rules/rank_difference.h"

namespace gprof::analyzer {
namespace {

std::optional<Time> for_one(std::optional<Time> sum, std::uint64_t count) {
  return sum && count > 0 ? std::optional(*sum / static_cast<Time>(count)) : std::nullopt;
}

const format::ProcessInfo& info_of(const Trace& trace, Index process) {
  return trace.processes[process].info;
}

}  // namespace

Table collective_table(const Trace& /*trace*/, const Analysis& analysis) {
  constexpr Unit kTime = Unit::kDuration;
  static const Columns<CollectiveTotal> columns = {
      {"kind", Unit::kWord, "collective", "As NCCL names it.", GPROF_CELL(name_of(row.kind))},
      {"ranks", Unit::kCount, "ranks", "How many its communicator has.", GPROF_CELL(row.ranks)},
      {"bytes", Unit::kBytes, "bytes", "Of one, as nccl-tests counts them.", GPROF_CELL(row.bytes)},
      {"launches", Unit::kCount, "launches", "On all ranks.", GPROF_CELL(row.launches)},
      {"matched_launches", Unit::kCount, "matched", "Those that were found on another rank too.",
       GPROF_CELL(row.matched_launches)},
      {"total_ns", kTime, "time", "The sum of its launches.", GPROF_CELL(row.total)},
      {"transfer_ns", kTime, "transfer", "The part of that after the last rank had come.",
       GPROF_CELL(row.transfer())},
      {"waiting_ns", kTime, "waiting", "The part before the last rank of this trace had come.",
       GPROF_CELL(row.known_waiting())},
      {"exposed_ns", kTime, "exposed", "The part in which nothing computed on that GPU.",
       GPROF_CELL(row.exposed)},
      {"bus_bytes_per_second", Unit::kBytesPerSecond, "bus rate",
       "The bus bandwidth of the transfers, as nccl-tests defines it.",
       GPROF_CELL(row.bus_bandwidth())},
      {"mean_ns", kTime, "mean", "Of one launch.", GPROF_CELL(for_one(row.total, row.launches)),
       Reach::kOnRequest},
      {"mean_transfer_ns", kTime, "transfer", "In one launch.",
       GPROF_CELL(for_one(row.transfer(), row.launches)), Reach::kOnRequest},
      {"mean_waiting_ns", kTime, "waiting", "In one launch.",
       GPROF_CELL(for_one(row.known_waiting(), row.launches)), Reach::kOnRequest},
      {"exposed_share", Unit::kShare, "exposed", "Of its time.",
       GPROF_CELL(share_of(row.exposed, row.total)), Reach::kOnRequest},
  };
  return table_of(columns, analysis.collectives.totals);
}

Table rank_table(const Trace& trace, const Analysis& analysis) {
  constexpr Unit kTime = Unit::kDuration;
  static const Columns<RowOf<Lateness>> columns = {
      {"label", Unit::kText, "rank", "A short name.", GPROF_CELL(rank_name(row.trace, row.item))},
      {"rank", Unit::kInteger, "", "In its job.",
       GPROF_CELL_IF(info_of(row.trace, row.item.process).rank >= 0,
                     info_of(row.trace, row.item.process).rank)},
      {"process", Unit::kInteger, "", "A position in processes.", GPROF_CELL(row.item.process)},
      {"gpu", Unit::kInteger, "", "A position in gpus.", GPROF_CELL(row.item.gpu)},
      {"computing_ns", kTime, "computing", "It had GPU work other than its collectives.",
       GPROF_CELL(shares_its_gpu(row.trace, row.item)
                      ? row.analysis.processes[row.item.process].computing
                      : row.analysis.times.gpus[row.item.gpu].busy - row.item.exposed)},
      {"communication_ns", kTime, "collectives", "Any of its collectives ran.",
       GPROF_CELL(row.item.communicating)},
      {"exposed_ns", kTime, "exposed", "The part of that in which nothing computed.",
       GPROF_CELL(row.item.exposed)},
      {"waiting_ns", kTime, "waiting", "In its collectives, for a later rank.",
       GPROF_CELL_IF(row.item.is_matched, row.item.waiting)},
      {"idle_ns", kTime, "idle", "Between its first GPU work and its last.",
       GPROF_CELL(shares_its_gpu(row.trace, row.item)
                      ? row.analysis.processes[row.item.process].idle()
                      : row.analysis.times.gpus[row.item.gpu].between_work)},
      {"times_last", Unit::kCount, "came last", "In how many collectives.",
       GPROF_CELL_IF(row.item.is_matched, row.item.times_last)},
  };
  return table_of(columns, analysis.collectives.ranks, trace, analysis);
}

Table clock_table(const Trace& trace, const Analysis& analysis) {
  static const Columns<RowOf<Clock>> columns = {
      {"host", Unit::kText, "host", "Whose clock it is.",
       GPROF_CELL_IF(!info_of(row.trace, row.item.process).host.empty(),
                     info_of(row.trace, row.item.process).host)},
      {"process", Unit::kInteger, "", "The first that goes by it, as a position in processes.",
       GPROF_CELL(row.item.process)},
      {"offset_ns", Unit::kInteger, "offset", "What was added to its times.",
       GPROF_CELL(row.item.offset)},
      {"error_ns", Unit::kDuration, "error",
       "How far its times may still be from the first host's.", GPROF_CELL(row.item.error)},
  };
  return table_of(columns, analysis.collectives.clocks, trace, analysis);
}

}  // namespace gprof::analyzer
