#include "analyzer/compare/time_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace gprof::analyzer::compare {
namespace {

// One run can't show how far the next will differ, so these bound what an H100 did. However many
// launches there are, the medians of two processes differ by up to 2%, or 0.3 us.
constexpr double kProcessShare = 0.02;
constexpr double kProcessFloor = 350;
// One launch also depends on the caches' state: by 0.75 us at 5 us, 2.2 us at 28, and 3 us at 50.
constexpr double kLaunchFloor = 1000;
constexpr double kLaunchShare = 0.06;
constexpr double kLaunchCeiling = 3500;

// With fewer slowed launches than its square, a mean stays within this many standard errors.
constexpr double kStandardErrors = 3;

double unseen_noise(double duration, double launches) {
  const double process = std::max(kProcessShare * duration, kProcessFloor);
  const double launch = std::min(kLaunchFloor + kLaunchShare * duration, kLaunchCeiling);
  return std::hypot(process, launch / std::sqrt(launches));
}

// Both runs count as having made the same launches, so a change of mix is no change of speed.
TimeSums by_medians(const ShapeSnapshot& before, const ShapeSnapshot& after) {
  const auto launches = static_cast<double>(std::min(before.launches, after.launches));
  const ShapeSnapshot& faster = before.median <= after.median ? before : after;
  const ShapeSnapshot& slower = before.median <= after.median ? after : before;
  const double seen = static_cast<double>(faster.median_high - *faster.median) +
                      static_cast<double>(*slower.median - slower.median_low);
  const double unseen =
      unseen_noise(static_cast<double>(*faster.median),
                   static_cast<double>(std::min(before.timed_launches, after.timed_launches)));
  return {launches * static_cast<double>(*before.median),
          launches * static_cast<double>(*after.median), launches * std::hypot(seen, unseen),
          launches};
}

// Launch against launch, so that work which varies in the same way in both runs is not noise.
std::optional<TimeSums> by_means(const ShapeSnapshot& before, const ShapeSnapshot& after) {
  if (before.durations.size() != after.durations.size()) return std::nullopt;
  TimeSums sums;
  double squares = 0;
  for (std::size_t launch = 0; launch < before.durations.size(); ++launch) {
    if (before.durations[launch] == kNoTime || after.durations[launch] == kNoTime) continue;
    const auto old_time = static_cast<double>(before.durations[launch]);
    const auto new_time = static_cast<double>(after.durations[launch]);
    sums.add({old_time, new_time, 0, 1});
    squares += (new_time - old_time) * (new_time - old_time);
  }
  if (sums.launches <= kStandardErrors * kStandardErrors) return std::nullopt;
  const double growth = sums.after - sums.before;
  const double error = std::sqrt(std::max(0.0, squares - growth * growth / sums.launches));
  sums.noise = std::hypot(kStandardErrors * error,
                          sums.launches * unseen_noise(sums.before / sums.launches, sums.launches));
  return sums;
}

// A shape that only one run has.
TimeSums by_itself(const Pair<ShapeSnapshot>& shapes) {
  const ShapeSnapshot& shape = shapes.latest();
  TimeSums sums = by_medians(shape, shape);
  (shapes.after != nullptr ? sums.before : sums.after) = 0;
  sums.noise /= 2;  // that of one run, not of two
  return sums;
}

Change time_change(const TimeSums& sums, std::string_view basis) {
  const double each = basis == "total" ? 1 : sums.launches;
  return {&kTime, sums.before / each, sums.after / each, sums.noise / each, basis};
}

Change one_sided_time(const KernelPair& kernel, Judge& judge, TimeSums& all_kernels) {
  const KernelSnapshot& only = kernel.latest();
  const bool is_new = kernel.after != nullptr;
  TimeSums sums;
  bool whole = true;
  for (const ShapeSnapshot& shape : only.shapes) {
    whole = whole && shape.median;
    if (shape.median) sums.add(by_itself({is_new ? nullptr : &shape, is_new ? &shape : nullptr}));
  }
  if (!whole) {
    judge.cannot_compare(kTotalTime, &only.names,
                         fmt::format("no launch was timed {}", which_runs(!is_new, is_new)));
  }
  if (!is_new || !judge.accepts(kTime.id, &only.names)) all_kernels.add(sums);
  Change change{.figure = &kTime, .basis = "median", .outcome = Outcome::kNotJudged};
  if (only.timing.median) {
    (is_new ? change.after : change.before) = static_cast<double>(*only.timing.median);
  }
  return change;
}

}  // namespace

void TimeSums::add(const TimeSums& other) {
  before += other.before;
  after += other.after;
  noise += other.noise;  // what slows one shape or kernel may well slow them all
  launches += other.launches;
}

Change compare_time(const KernelPair& kernel, Judge& judge, TimeSums& all_kernels) {
  if (!kernel.matched()) return one_sided_time(kernel, judge, all_kernels);
  const Kernel* names = &kernel.after->names;

  TimeSums medians;
  TimeSums means;
  TimeSums unshared;
  bool untimed_before = false;
  bool untimed_after = false;
  bool unshared_known = true;
  for (const Pair<ShapeSnapshot>& shapes : kernel.shapes) {
    const bool lacks_before = shapes.before != nullptr && !shapes.before->median;
    const bool lacks_after = shapes.after != nullptr && !shapes.after->median;
    untimed_before = untimed_before || lacks_before;
    untimed_after = untimed_after || lacks_after;
    if (lacks_before || lacks_after) {
      unshared_known = unshared_known && shapes.matched();
    } else if (shapes.matched()) {
      const TimeSums typical = by_medians(*shapes.before, *shapes.after);
      medians.add(typical);
      means.add(by_means(*shapes.before, *shapes.after).value_or(typical));
    } else {
      unshared.add(by_itself(shapes));
    }
  }
  if (!unshared_known) unshared = {};
  // Launches of other shapes can't be set against each other, but the whole job can.
  const bool by_total = kernel.reshaped && unshared_known;
  if (by_total) medians.add(std::exchange(unshared, {}));

  const bool of_summary =
      kernel.before->shapes.front().median_is_mean || kernel.after->shapes.front().median_is_mean;
  Change change{.figure = &kTime, .basis = of_summary ? "mean" : "median"};
  if (medians.launches > 0) change = time_change(medians, by_total ? "total" : change.basis);
  judge.judge(change, names);
  if (untimed_before || untimed_after) {
    judge.cannot_compare(
        kTime, names,
        fmt::format("no launch {}was timed {}", change.known() ? "of some of its shapes " : "",
                    which_runs(untimed_before, untimed_after)));
  }

  // The median misses a slowdown of only the costly launches.
  const auto is_slower = [](const Change& one) {
    return one.outcome == Outcome::kRegression || one.outcome == Outcome::kAccepted;
  };
  if (change.known() && !by_total && !is_slower(change)) {
    Change mean = time_change(means, "mean");
    judge.judge(mean, names);
    if (is_slower(mean)) {
      change = mean;
      medians = means;
    }
  }
  medians.add(unshared);
  const bool accepted = medians.after > medians.before && judge.accepts(kTime.id, names);
  if (!accepted) all_kernels.add(medians);
  return change;
}

}  // namespace gprof::analyzer::compare
