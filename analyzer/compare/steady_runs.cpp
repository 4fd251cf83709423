#include "analyzer/compare/steady_runs.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "analyzer/compare/kernel_pairs.h"

namespace gprof::analyzer::compare {
namespace {

using ShapeSet = std::set<const ShapeSnapshot*>;

ShapeSet shapes_to_leave_out(const Snapshot& before, const Snapshot& after) {
  ShapeSet shapes;
  const auto add = [&](const ShapeSnapshot* shape, bool other_is_judged) {
    if (shape != nullptr && (shape->launches == 0 || (shape->is_set_apart && !other_is_judged)))
      shapes.insert(shape);
  };
  const auto is_judged = [](const ShapeSnapshot* shape) {
    return shape != nullptr && !shape->is_set_apart;
  };
  for (const KernelPair& kernel : pair_kernels(before, after)) {
    if (!kernel.matched()) {
      for (const ShapeSnapshot& shape : kernel.latest().shapes) add(&shape, false);
    }
    for (const Pair<ShapeSnapshot>& pair : kernel.shapes) {
      add(pair.before, is_judged(pair.after));
      add(pair.after, is_judged(pair.before));
    }
  }
  return shapes;
}

Snapshot without_shapes(const Snapshot& run, const ShapeSet& left_out) {
  Snapshot kept = run;
  kept.kernels.clear();
  std::vector<Index> kernel_positions;
  std::vector<std::vector<Index>> shape_positions;
  for (const KernelSnapshot& kernel : run.kernels) {
    KernelSnapshot own{kernel.kernel, kernel.names, kernel.timing, kernel.was_tuned};
    std::vector<Index>& positions = shape_positions.emplace_back();
    std::uint64_t launches = 0;
    std::uint64_t timed = 0;
    double total = 0;
    for (const ShapeSnapshot& shape : kernel.shapes) {
      positions.push_back(left_out.contains(&shape) ? kNone
                                                    : static_cast<Index>(own.shapes.size()));
      if (positions.back() == kNone) continue;
      own.shapes.push_back(shape);
      launches += shape.launches;
      timed += shape.timed_launches;
      total += shape.total;
    }
    if (launches != kernel.timing.launches) {
      own.timing.launches = launches;
      own.timing.timed_launches = timed;
      own.timing.waiting = 0;
      if (own.timing.total) own.timing.total = static_cast<Time>(std::min(total, 0x1p62));
    }
    kernel_positions.push_back(own.shapes.empty() ? kNone
                                                  : static_cast<Index>(kept.kernels.size()));
    if (!own.shapes.empty()) kept.kernels.push_back(std::move(own));
  }
  for (FindingSnapshot& finding : kept.findings) {
    if (finding.kernel == kNone) continue;
    if (finding.shape != kNone) finding.shape = shape_positions[finding.kernel][finding.shape];
    finding.kernel = kernel_positions[finding.kernel];
  }
  return kept;
}

void use_steady_load(Snapshot& run, double scale) {
  const auto scaled = [&](Stretches& stretches) {
    stretches.total *= scale;
    stretches.squares *= scale;
  };
  run.copy_loads = run.steady->copy_loads;
  double copy_time = 0;
  for (auto& [kind, load] : run.copy_loads) {
    scaled(load.time);
    load.count *= scale;
    load.bytes *= scale;
    copy_time += load.time.total;
  }
  if (run.copy_time) run.copy_time = static_cast<Time>(std::min(copy_time, 0x1p62));
  WorkSpan& span = run.span.emplace(run.steady->span);
  for (double* sum : {&span.busy, &span.busy_by_gpu, &span.overlapped, &span.memsets,
                      &span.first_collectives, &span.loading, &span.allocating})
    *sum *= scale;
  for (Stretches* each : {&span.collectives, &span.longest_gaps, &span.other_gaps}) scaled(*each);
  span.allocations = capped_count(std::round(static_cast<double>(span.allocations) * scale));
}

}  // namespace

std::shared_ptr<const SteadyRuns> steady_runs(const Snapshot& before, const Snapshot& after) {
  const bool have_steps = before.steady && after.steady;
  if (!have_steps && !before.sets_launches_apart && !after.sets_launches_apart) return nullptr;
  const ShapeSet left_out = shapes_to_leave_out(before, after);
  auto runs = std::make_shared<SteadyRuns>(
      SteadyRuns{without_shapes(before, left_out), without_shapes(after, left_out)});
  if (!have_steps) return runs;
  // A run that happened to warm up for longer has fewer steady steps, and did no less.
  const auto steady_part = [](const StepFigures& steps) {
    return static_cast<double>(steps.count) /
           static_cast<double>(steps.count + steps.warm_up_count);
  };
  const bool warm_up_alike = before.steps->warm_up_count == after.steps->warm_up_count;
  use_steady_load(runs->before, 1);
  use_steady_load(runs->after,
                  warm_up_alike ? 1 : steady_part(*before.steps) / steady_part(*after.steps));
  return runs;
}

}  // namespace gprof::analyzer::compare
