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

void add_steps(const WorkSpan& step, std::uint64_t count, WorkSpan& span) {
  const auto times = static_cast<double>(count);
  for (double WorkSpan::*sum : {&WorkSpan::busy, &WorkSpan::busy_by_gpu, &WorkSpan::overlapped,
                                &WorkSpan::memsets, &WorkSpan::allocating})
    span.*sum += step.*sum * times;
  span.allocations += step.allocations * count;
  span.collectives.add(step.collectives, times);
  span.collectives.total += step.first_collectives * times;
  span.other_gaps.add(step.longest_gaps, times);
  span.other_gaps.add(step.other_gaps, times);
}

bool copy_the_same(const Snapshot& one, const Snapshot& other, CopyClass kind) {
  const auto own = one.copy_loads.find(kind);
  const auto others = other.copy_loads.find(kind);
  return own != one.copy_loads.end() && others != other.copy_loads.end() &&
         own->second.work() == others->second.work();
}

// A run that happened to warm up for longer has fewer steady steps, and did no less. Only those
// steps are made up for: what came once, such as the download of a result, stays as it was.
PartLoad steady_load_of(const Snapshot& run, const Snapshot& other) {
  PartLoad load = run.steady->from_first_step;
  if (run.steps->warm_up_count <= other.steps->warm_up_count) return load;
  const std::uint64_t missing = run.steps->warm_up_count - other.steps->warm_up_count;
  const PartLoad& step = run.steady->typical_step;
  add_steps(step.span, missing, load.span);
  for (const auto& [kind, copies] : step.copy_loads) {
    if (!copy_the_same(run, other, kind))
      load.copy_loads[kind].add(copies, static_cast<double>(missing));
  }
  // Then what is missing is known, even if few steps copy it, as those that log a loss do.
  for (const auto& [kind, copies] : other.steady->from_first_step.copy_loads) {
    if (!copy_the_same(run, other, kind)) continue;
    CopyLoad& own = load.copy_loads[kind];
    const CopyLoad sample = own.count > 0 ? own : copies;
    own.add(sample, (copies.work() - own.work()) / sample.work());
  }
  return load;
}

void use_load(PartLoad load, Snapshot& run) {
  double copy_time = 0;
  for (const auto& [kind, copies] : load.copy_loads) copy_time += copies.time.total;
  if (run.copy_time) run.copy_time = static_cast<Time>(std::min(std::round(copy_time), 0x1p62));
  run.copy_loads = std::move(load.copy_loads);
  run.span = load.span;
}

}  // namespace

std::shared_ptr<const SteadyRuns> steady_runs(const Snapshot& before, const Snapshot& after) {
  const bool have_steps = before.steady && after.steady;
  if (!have_steps && !before.sets_launches_apart && !after.sets_launches_apart) return nullptr;
  const ShapeSet left_out = shapes_to_leave_out(before, after);
  auto runs = std::make_shared<SteadyRuns>(
      SteadyRuns{without_shapes(before, left_out), without_shapes(after, left_out)});
  if (!have_steps) return runs;
  use_load(steady_load_of(before, after), runs->before);
  use_load(steady_load_of(after, before), runs->after);
  return runs;
}

}  // namespace gprof::analyzer::compare
