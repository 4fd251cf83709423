#include "analyzer/compare/run_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace gprof::analyzer::compare {
namespace {

// These bound how far runs of one build on an H100 differed, each as a share of the faster.
constexpr double kRunNoise = 0.1;
constexpr double kKernelNoise = 0.02;
constexpr double kCopyNoise = 0.1;
constexpr double kOverlappingCopyNoise = 0.35;
constexpr double kNoiseOfOneCopy = 350;
constexpr double kLeastCopyNoise = 2000;
// All that the host does may be this much slower, each stretch of it more so, and a thread may
// lose its core for a while.
constexpr double kHostNoise = 0.3;
constexpr double kStretchNoise = 1.3;
constexpr double kHostDelay = 2e6;
// Where cores are shared, it may once wait out two other threads' time slices, of 4 ms each.
constexpr double kLongestHostDelay = 8e6;
// Slower launch calls show a slower host, whose other work then slows by more than they do.
constexpr double kHostOverCalls = 1.5;
constexpr double kMostHostNoise = 2;
// Pinning or mapping the same memory takes several times as long where huge pages have run out.
constexpr double kAllocationNoise = 5;
constexpr double kSameAllocationNoise = 20;  // where no more is held or copied either
// Streams overlap more or less by when their threads get to run.
constexpr double kOverlapNoise = 0.25;

// The growth of a figure is its own matter from here on, and no longer that of those that hold it.
constexpr double kOwnGrowth = 0.05;

// A part of a figure's change.
struct Part {
  double growth = 0;
  double noise = 0;
};

class HostNoise {
 public:
  HostNoise(const Snapshot& before, const Snapshot& after) {
    if (before.launch_call > 0 && after.launch_call > 0) {
      slowdown_ =
          static_cast<double>(*after.launch_call) / static_cast<double>(*before.launch_call);
    }
    if (before.span && after.span) {
      const double most = kHostNoise * std::min(before.span->idle(), after.span->idle());
      held_up_ = std::clamp(after.launch_calls_excess - before.launch_calls_excess, -most, most);
    }
  }

  [[nodiscard]] double of(const Stretches& before, const Stretches& after) const {
    const bool grew = before.total <= after.total;
    const Stretches& faster = grew ? before : after;
    const double seen = std::max(grew ? slowdown_ : 1 / slowdown_, 1.0) - 1;
    const double share = std::min(kHostNoise + kHostOverCalls * seen, kMostHostNoise);
    const double held_up = std::max(grew ? held_up_ : -held_up_, 0.0);
    return share * faster.total + held_up + kStretchNoise * std::sqrt(faster.squares) + kHostDelay;
  }

 private:
  double slowdown_ = 1;
  double held_up_ = 0;  // a thread that often loses its core does so in some of its launch calls
};

double own_growth(double before, double after) {
  return after - before > kOwnGrowth * before ? after - before : 0;
}

double kernel_time_of(const Snapshot& run) {
  double time = 0;
  for (const KernelSnapshot& kernel : run.kernels) {
    for (const ShapeSnapshot& shape : kernel.shapes) time += shape.total;
  }
  return time;
}

// More to copy is a sure cost, however unsteady the speed. `host` is null unless it sets the pace.
void add_copy_parts(const CopyLoad& before, const CopyLoad& after, const HostNoise* host,
                    bool knows_bytes, double overlap, std::vector<Part>& parts) {
  const double growth = after.time.total - before.time.total;
  const double by_work =
      before.count == 0
          ? growth
          : before.time.total * (after.work(knows_bytes) / before.work(knows_bytes) - 1);
  const CopyLoad& faster = growth >= 0 ? before : after;
  const CopyLoad& slower = growth >= 0 ? after : before;
  const double steady_noise =
      kCopyNoise * faster.time.total +
      std::max(kOverlappingCopyNoise * overlap * faster.time.total, slower.sharing) +
      kNoiseOfOneCopy * std::min(before.count, after.count) + kLeastCopyNoise;
  parts.push_back({by_work, kCopyNoise * std::abs(by_work)});
  if (before.count == 0 || after.count == 0) return;
  parts.push_back(
      {growth - by_work, host != nullptr ? host->of(before.time, after.time) : steady_noise});
}

class TotalsJudge {
 public:
  TotalsJudge(const Snapshot& before, const Snapshot& after, Judge& judge)
      : before_(before), after_(after), judge_(judge), host_(before, after) {}

  std::vector<Change> compare(const TimeSums& all_kernels) {
    add(all_kernels.launches > 0
            ? Change{&kTotalTime, all_kernels.before, all_kernels.after, all_kernels.noise()}
            : Change{&kTotalTime});
    Change run_time = change_of(kRunTime, &Snapshot::run_time);
    if (run_time.known()) run_time.noise = kRunNoise * *run_time.before;
    add(run_time);
    add_by_parts(change_of(kCopyTime, &Snapshot::copy_time), copy_parts());
    add(change_of(kCopies, &Snapshot::copies));
    add(change_of(kCopyBytes, &Snapshot::copy_bytes));
    add(change_of(kPeakMemory, &Snapshot::peak_memory_bytes));
    if (before_.span && after_.span) {
      add_busy_time_and_span(*before_.span, *after_.span);
    } else {
      for (const Figure* figure : {&kBusyTime, &kSpan}) {
        note_unrecorded(*figure, !before_.span, !after_.span);
        add({figure});
      }
    }
    add_step_time();
    return std::move(totals_);
  }

 private:
  void add(Change change) {
    judge_.judge(change, nullptr);
    totals_.push_back(std::move(change));
  }

  void add_step_time() {
    if (!before_.steps || !after_.steps) {
      return judge_.cannot_compare(
          kStepTime, nullptr,
          fmt::format("no loop is most of the run {}", which_runs(!before_.steps, !after_.steps)));
    }
    const StepFigures& faster =
        before_.steps->median <= after_.steps->median ? *before_.steps : *after_.steps;
    const auto step = static_cast<double>(faster.median);
    const double spread =
        static_cast<double>(faster.p90 - faster.p10) / std::sqrt(static_cast<double>(faster.count));
    const double by_clock = std::abs(judge_.growth_by_clock());
    add({&kStepTime, static_cast<double>(before_.steps->median),
         static_cast<double>(after_.steps->median),
         step * ((kKernelNoise + by_clock) * faster.busy_share +
                 kHostNoise * (1 - faster.busy_share)) +
             spread});
  }

  void note_unrecorded(const Figure& figure, bool before, bool after) {
    judge_.cannot_compare(figure, nullptr,
                          fmt::format("not recorded {}", which_runs(before, after)));
  }

  template <class T>
  Change change_of(const Figure& figure, T Snapshot::*field) {
    Change change{&figure, std::optional<double>(before_.*field),
                  std::optional<double>(after_.*field)};
    if (!change.known()) note_unrecorded(figure, !change.before, !change.after);
    return change;
  }

  // The noise of unsteady parts is no excuse where the others have by themselves passed the limit.
  void add_by_parts(Change change, const std::vector<Part>& parts) {
    if (!change.known()) return add(change);
    Part all;
    Part sure;
    for (const Part& part : parts) {
      all.noise += part.noise;
      if (std::abs(part.growth) <= part.noise) continue;
      sure = {sure.growth + part.growth, sure.noise + part.noise};
    }
    const std::optional<Limit> limit = judge_.limits().of(*change.figure);
    const bool is_sure = limit && sure.growth > limit->allowance(*change.before);
    change.noise = is_sure ? sure.noise : all.noise;
    add(change);
  }

  [[nodiscard]] std::vector<Part> copy_parts() const {
    std::map<CopyClass, std::pair<CopyLoad, CopyLoad>> classes;
    for (const auto& [key, load] : before_.copy_loads) classes[key].first = load;
    for (const auto& [key, load] : after_.copy_loads) classes[key].second = load;
    double overlap = 0;
    if (before_.span && after_.span && before_.copy_time > 0) {
      const double overlapped = std::min(before_.span->overlapped, after_.span->overlapped);
      overlap = std::min(overlapped / static_cast<double>(*before_.copy_time), 1.0);
    }
    std::vector<Part> parts;
    for (const auto& [key, loads] : classes) {
      add_copy_parts(loads.first, loads.second, key.second ? &host_ : nullptr,
                     before_.copy_bytes && after_.copy_bytes, overlap, parts);
    }
    return parts;
  }

  // These hold the time of kernels and copies, whose growth is judged under its own limits.
  void add_busy_time_and_span(const WorkSpan& old_span, const WorkSpan& new_span) {
    const auto old_copies = static_cast<double>(before_.copy_time.value_or(0));
    const auto new_copies = static_cast<double>(after_.copy_time.value_or(0));
    const double old_kernels = kernel_time_of(before_);
    const double work_growth =
        own_growth(old_kernels, kernel_time_of(after_)) + own_growth(old_copies, new_copies);
    const double overlapped = std::max(old_span.overlapped, new_span.overlapped);
    const double noise = kKernelNoise * old_span.busy_by_gpu + kLeastCopyNoise +
                         kNoiseOfOneCopy * old_span.memsets +
                         std::min(overlapped, kHostDelay / 2 + kOverlapNoise * overlapped);
    const double busy_growth = std::max(new_span.busy_by_gpu - old_span.busy_by_gpu, 0.0);
    add({.figure = &kBusyTime,
         .before = old_span.busy_by_gpu,
         .after = new_span.busy_by_gpu,
         .noise = noise,
         .judged_elsewhere = std::min(work_growth, busy_growth)});

    // Loading takes what the caches make it take, so it counts only if there is more of it.
    const bool loads_more = new_span.loads > old_span.loads;
    const auto length_of = [&](const WorkSpan& span) {
      return span.busy - span.first_collectives + span.idle() + (loads_more ? span.loading : 0);
    };
    // Waiting in a collective is no kernel's own growth, so it is judged here, as gaps are.
    const auto computing = [](const WorkSpan& span) {
      return span.busy - span.first_collectives - span.collectives.total;
    };
    const double any_growth = computing(new_span) - computing(old_span);
    const double elsewhere =
        std::min(std::max(work_growth, own_growth(old_span.busy_by_gpu, new_span.busy_by_gpu)),
                 std::max(any_growth, 0.0));
    // Several GPUs work more or less at the same time by how their processes start.
    const double side_by_side = old_span.busy_by_gpu / old_span.groups - old_span.busy;
    std::vector<Part> parts = {
        {any_growth - elsewhere, noise / old_span.groups + kOverlapNoise * side_by_side}};
    if (old_span.collectives.total + new_span.collectives.total > 0) {
      parts.push_back({new_span.collectives.total - old_span.collectives.total,
                       host_.of(old_span.collectives, new_span.collectives)});
    }
    const auto add_gaps = [&](const Stretches& before, const Stretches& after, double excused) {
      parts.push_back({after.total - before.total, host_.of(before, after) + excused});
    };
    add_gaps(old_span.longest_gaps, new_span.longest_gaps,
             std::min(std::abs(new_span.longest_gaps.longest - old_span.longest_gaps.longest),
                      kLongestHostDelay));
    add_gaps(old_span.other_gaps, new_span.other_gaps, 0);
    const bool allocates_more = new_span.allocations > old_span.allocations;
    if (new_span.allocating + old_span.allocating > 0) {
      const bool is_same_memory = before_.copy_bytes && after_.copy_bytes <= before_.copy_bytes &&
                                  after_.peak_memory_bytes <= before_.peak_memory_bytes;
      const double share = allocates_more   ? kHostNoise
                           : is_same_memory ? kSameAllocationNoise
                                            : kAllocationNoise;
      parts.push_back({new_span.allocating - old_span.allocating,
                       share * std::min(old_span.allocating, new_span.allocating) + kHostDelay});
    }
    if (loads_more) {
      parts.push_back({new_span.loading - old_span.loading, old_span.loading + kHostDelay});
    }
    add_by_parts({.figure = &kSpan,
                  .before = length_of(old_span),
                  .after = length_of(new_span),
                  .judged_elsewhere = elsewhere},
                 parts);
  }

  const Snapshot& before_;
  const Snapshot& after_;
  Judge& judge_;
  HostNoise host_;
  std::vector<Change> totals_;
};

}  // namespace

std::vector<Change> compare_totals(const Snapshot& before, const Snapshot& after,
                                   const TimeSums& all_kernels, Judge& judge) {
  return TotalsJudge(before, after, judge).compare(all_kernels);
}

}  // namespace gprof::analyzer::compare
