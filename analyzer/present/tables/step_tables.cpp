#include "analyzer/present/tables/step_tables.h"

#include "analyzer/present/step_wording.h"
#include "analyzer/present/tables/host_tables.h"

namespace gprof::analyzer {
namespace {

struct StepsRow {
  const Trace& trace;
  const Analysis& analysis;
  const StepFigures& figures;
  const Loop* loop = nullptr;  // unless it is of all
  bool is_main = true;
};

Columns<StepsRow> step_figure_columns() {
  constexpr Unit kTime = Unit::kDuration;
  return {
      {"count", Unit::kCount, "steps", "Steady steps, slow ones included.",
       GPROF_CELL(row.figures.count)},
      {"median_ns", kTime, "median", "From one's first GPU work to the next's, less pauses.",
       GPROF_CELL(row.figures.median)},
      {"busy_share", Unit::kShare, "GPU busy", "Of their time.",
       GPROF_CELL(row.figures.busy_share)},
      {"min_ns", kTime, "shortest", "Of the steady steps.", GPROF_CELL(row.figures.shortest)},
      {"p10_ns", kTime, "10th percentile", "A tenth are shorter.", GPROF_CELL(row.figures.p10)},
      {"p90_ns", kTime, "90th percentile", "A tenth are longer.", GPROF_CELL(row.figures.p90)},
      {"max_ns", kTime, "longest", "Of the steady steps.", GPROF_CELL(row.figures.longest)},
      {"total_ns", kTime, "total", "Of the steady steps.", GPROF_CELL(row.figures.own)},
      {"launches_per_step", Unit::kCount, "kernels a step", "In a typical one.",
       GPROF_CELL(row.figures.launches)},
      {"slow_count", Unit::kCount, "slow", "Steady steps that are much longer than most.",
       GPROF_CELL(row.figures.slow_count)},
      {"slow_excess_ns", kTime, "lost", "What those take beyond the median.",
       GPROF_CELL(row.figures.slow_excess)},
      {"warm_up_count", Unit::kCount, "warm-up steps", "Long first steps, which are set apart.",
       GPROF_CELL(row.figures.warm_up_count)},
      {"warm_up_ns", kTime, "warm-up", "Their time.", GPROF_CELL(row.figures.warm_up)},
  };
}

}  // namespace

Table steps_record(const Trace& trace, const Analysis& analysis) {
  static const Columns<StepsRow> own = {
      {"start_up_ns", Unit::kDuration, "start-up", "Before the first step.",
       GPROF_CELL_IF(row.trace.has_start_up(), row.figures.start_up)},
      {"joules", Unit::kReal, "energy",
       "Of a mean step, on all their GPUs, whoever else uses those.",
       GPROF_CELL(joules_a_step(row.analysis))},
      {"tensor_share", Unit::kShare, "tensor cores", "At work, of a step's time, on a mean GPU.",
       GPROF_CELL(tensor_share_of_steps(row.analysis))},
      {"autotuning_ns", Unit::kDuration, "autotuning", "GPU time of an autotuner's trials.",
       GPROF_CELL(row.analysis.steps.autotuning)},
      {"is_most_of_run", Unit::kFlag, "", "False if much other work is not set apart.",
       GPROF_CELL(row.analysis.steps.is_most_of_run)},
      {"slow", Unit::kTable, slow_step_table(Trace(), Analysis()).columns(), "The slowest steps.",
       GPROF_CELL(slow_step_table(row.trace, row.analysis))},
      {"loops", Unit::kTable, loop_table(Trace(), Analysis()).columns(),
       "The loops of each process and GPU.", GPROF_CELL(loop_table(row.trace, row.analysis))},
  };
  static const Columns<StepsRow> columns = step_figure_columns() + own;
  return {columns, analysis.steps.loops.empty() ? 0U : 1U, [&](std::size_t /*row*/) {
            return StepsRow{trace, analysis, analysis.steps};
          }};
}

Table slow_step_table(const Trace& trace, const Analysis& analysis) {
  static const Columns<RowOf<SlowStep>> columns = {
      {"number", Unit::kInteger, "step", "From 0, with the warm-up.", GPROF_CELL(row.item.number)},
      {"start_ns", Unit::kMoment, "start", "When it began.", GPROF_CELL(row.item.span.start)},
      {"duration_ns", Unit::kDuration, "time", "Less pauses.", GPROF_CELL(row.item.own)},
      {"excess_ns", Unit::kDuration, "excess", "Over the median.", GPROF_CELL(row.item.excess)},
      {"cause", Unit::kWord, "cause", "That of an idle gap, or gpu-work.",
       GPROF_CELL(row.item.cause ? name_of(*row.item.cause) : "gpu-work")},
      {"message", Unit::kText, "why", "The cause in words.",
       GPROF_CELL(describe_slowness(row.trace, row.item))},
      {"host", Unit::kRecord, host_place_columns(), "The user's line behind it.",
       GPROF_CELL(host_place_record(row.trace, row.item.host))},
      {"gpu", Unit::kInteger, "GPU", "As a position in gpus.", GPROF_CELL(row.item.gpu)},
  };
  return table_of(columns, analysis.steps.slow, trace, analysis);
}

Table loop_table(const Trace& trace, const Analysis& analysis) {
  static const Columns<StepsRow> own = {
      {"process", Unit::kInteger, "process", "As a position in processes.",
       GPROF_CELL(row.loop->process)},
      {"gpu", Unit::kInteger, "GPU", "As a position in gpus.", GPROF_CELL(row.loop->gpu)},
      {"is_main", Unit::kFlag, "main", "It has most of their time.", GPROF_CELL(row.is_main)},
      {"kernel", Unit::kText, "loop of", "The label of its costliest kernel.",
       GPROF_CELL(row.loop->kernel == kNone ? Value::nothing()
                                            : Value(row.trace.kernels[row.loop->kernel].label))},
      {"start_ns", Unit::kMoment, "start", "Of its first steady step.",
       GPROF_CELL(row.loop->steady.start)},
      {"end_ns", Unit::kMoment, "end", "Of its last.", GPROF_CELL(row.loop->steady.end)},
  };
  static const Columns<StepsRow> columns = own + step_figure_columns();
  const Steps& steps = analysis.steps;
  return {columns, steps.loops.size() + steps.phases.size(), [&](std::size_t row) {
            const bool is_main = row < steps.loops.size();
            const Loop& loop = is_main ? steps.loops[row] : steps.phases[row - steps.loops.size()];
            return StepsRow{trace, analysis, loop, &loop, is_main};
          }};
}

}  // namespace gprof::analyzer
