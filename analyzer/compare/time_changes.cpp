#include "analyzer/compare/time_changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace gprof::analyzer::compare {
namespace {

// One run can't show how far the next will differ, so these bound what an H100 did. However many
// launches there are, the medians of two processes differ by up to 2%, or 0.3 us.
constexpr double kProcessShare = 0.02;
constexpr double kProcessFloor = 350;
// Data that just fits into L2 does so more or less well, by where it lies: 0.7 us at 12 us.
constexpr double kPlacementShare = 0.07;
constexpr double kPlacementCeiling = 1000;
// One launch also depends on the caches' state: by 0.75 us at 5 us, 2.2 us at 28, and 3 us at 50.
constexpr double kLaunchFloor = 1000;
constexpr double kLaunchShare = 0.06;
constexpr double kLaunchCeiling = 3500;
// Now and then one launch among many, or one that shares its GPU, is held up by as much.
constexpr double kHoldUp = 100'000;
// Cards of one model have other SMs and L2 slices switched off, which suits some kernels and not
// others: 1 us at 7 us, 3.5 us at 48, and 4.2 us at 122.
constexpr double kCardShare = 0.08;
constexpr double kCardFloor = 1100;
constexpr double kCardCeiling = 4000;

constexpr double kStandardErrors = 3;
// However launches vary, a larger growth of their sum is taken for real.
constexpr double kMostSpread = 0.5;

double squared(double value) {
  return value * value;
}

// The noise of so many launches that no trace shows, where `timed` of them tell their time.
TimeSums unseen_noise(double duration, double launches, double timed) {
  const double launch = std::min(kLaunchFloor + kLaunchShare * duration, kLaunchCeiling);
  const double placement = std::min(kPlacementShare * duration, kPlacementCeiling);
  return {.launches = launches,
          .common_noise = launches * std::max({kProcessShare * duration, kProcessFloor, placement}),
          .own_variance = squared(launches * launch) / timed};
}

// Page faults are served at the pace of the host, and other kernels get in the way by chance.
void add_outside_noise(const ShapeSnapshot& before, const ShapeSnapshot& after, TimeSums& sums) {
  sums.common_noise += std::min(before.faulting, after.faulting);
  sums.own_variance += squared(std::min(std::max(before.concurrent, after.concurrent), kHoldUp));
  // The slower run may just have shared the GPU for more of its time.
  const auto shared_part = [](const ShapeSnapshot& run) {
    return run.total > 0 ? std::min(run.concurrent / run.total, 1.0) : 0;
  };
  const double more =
      (shared_part(after) - shared_part(before)) * (sums.after > sums.before ? 1 : -1);
  sums.common_noise += std::max(more, 0.0) * std::min(sums.before, sums.after);
}

// Both runs count as having made the same launches, so a change of mix is no change of speed.
TimeSums by_medians(const ShapeSnapshot& before, const ShapeSnapshot& after) {
  const auto launches = static_cast<double>(std::min(before.launches, after.launches));
  const ShapeSnapshot& faster = before.median <= after.median ? before : after;
  const ShapeSnapshot& slower = before.median <= after.median ? after : before;
  const double seen = static_cast<double>(faster.median_high - *faster.median) +
                      static_cast<double>(*slower.median - slower.median_low);
  TimeSums sums =
      unseen_noise(static_cast<double>(*faster.median), launches,
                   static_cast<double>(std::min(before.timed_launches, after.timed_launches)));
  sums.before = launches * static_cast<double>(*before.median);
  sums.after = launches * static_cast<double>(*after.median);
  sums.own_variance += squared(launches * seen);
  add_outside_noise(before, after, sums);
  return sums;
}

// Launch against launch, so that work which varies in the same way in both runs is not noise.
// Chance makes launches faster as well as slower, so its size is read from the smaller side: a
// few slow launches are then no excuse for themselves.
double paired_noise(std::span<const Time> before, std::span<const Time> after) {
  std::vector<Time> growths;
  double slower = 0;
  double faster = 0;
  for (std::size_t launch = 0; launch < before.size(); ++launch) {
    if (before[launch] == kNoTime || after[launch] == kNoTime) continue;
    const Time growth = growths.emplace_back(after[launch] - before[launch]);
    (growth > 0 ? slower : faster) += squared(static_cast<double>(growth));
  }
  if (growths.empty()) return 0;
  const auto largest = static_cast<double>(std::ranges::max(growths));
  const auto middle = growths.begin() + (std::ssize(growths) - 1) / 2;
  std::ranges::nth_element(growths, middle);
  return std::hypot(kStandardErrors * std::sqrt(2 * std::min(slower, faster)),
                    std::min(largest - static_cast<double>(*middle), kHoldUp));
}

// Launches may have been added or dropped at either end.
double spread_of_sum(const ShapeSnapshot& before, const ShapeSnapshot& after) {
  if (before.median_is_mean || after.median_is_mean) return 0;
  const std::span olds(before.durations);
  const std::span news(after.durations);
  const std::size_t count = std::min(olds.size(), news.size());
  double noise = paired_noise(olds.first(count), news.first(count));
  if (olds.size() != news.size()) {
    noise = std::min(noise, paired_noise(olds.last(count), news.last(count)));
  }
  return std::min(noise, std::max(kMostSpread * std::min(before.total, after.total), kHoldUp));
}

// Every launch of both runs.
TimeSums by_totals(const ShapeSnapshot& before, const ShapeSnapshot& after) {
  const auto launches = static_cast<double>(before.launches);
  TimeSums sums = unseen_noise(std::min(before.total, after.total) / launches, launches,
                               static_cast<double>(before.timed_launches));
  sums.before = before.total;
  sums.after = after.total;
  sums.common_noise += std::max(before.awaiting_peers, after.awaiting_peers);
  sums.own_variance += squared(spread_of_sum(before, after));
  add_outside_noise(before, after, sums);
  return sums;
}

// Takes out what the later run owes to having more launches.
TimeSums without_added_launches(TimeSums sums, const Pair<ShapeSnapshot>& shapes) {
  sums.after *= std::min(1.0, static_cast<double>(shapes.before->launches) /
                                  static_cast<double>(shapes.after->launches));
  return sums;
}

// A shape that only one run has.
TimeSums by_itself(const Pair<ShapeSnapshot>& shapes) {
  TimeSums sums = by_totals(shapes.latest(), shapes.latest());
  (shapes.after != nullptr ? sums.before : sums.after) = 0;
  sums.common_noise /= 2;  // that of one run, not of two
  sums.own_variance /= 2;
  return sums;
}

void add_card_noise(TimeSums& sums) {
  if (sums.launches == 0) return;
  const double duration = std::min(sums.before, sums.after) / sums.launches;
  sums.own_variance +=
      squared(sums.launches * std::clamp(kCardShare * duration, kCardFloor, kCardCeiling));
}

Change time_change(const TimeSums& sums, Basis basis) {
  const double each = basis == Basis::kTotal ? 1 : sums.launches;
  return {&kTime, sums.before / each, sums.after / each, sums.noise() / each, basis};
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
  Change change{.figure = &kTime, .basis = Basis::kMedian, .outcome = Outcome::kNotJudged};
  if (only.timing.work_median) {
    (is_new ? change.after : change.before) = static_cast<double>(*only.timing.work_median);
  }
  return change;
}

// The shapes of a kernel that both runs have, summed in each of the ways that it is judged.
struct KernelSums {
  TimeSums medians;
  TimeSums means;
  TimeSums totals;
  bool by_total = false;  // launches of other shapes can't be set against each other
  bool lost_launches = false;
  bool untimed_before = false;
  bool untimed_after = false;
};

KernelSums sum_shapes(const KernelPair& kernel) {
  KernelSums sums;
  TimeSums unshared;
  bool unshared_known = true;
  for (const Pair<ShapeSnapshot>& shapes : kernel.shapes) {
    const bool lacks_before = shapes.before != nullptr && !shapes.before->median;
    const bool lacks_after = shapes.after != nullptr && !shapes.after->median;
    sums.untimed_before = sums.untimed_before || lacks_before;
    sums.untimed_after = sums.untimed_after || lacks_after;
    if (lacks_before || lacks_after) {
      unshared_known = unshared_known && shapes.matched();
    } else if (shapes.matched()) {
      const TimeSums whole = by_totals(*shapes.before, *shapes.after);
      sums.medians.add(by_medians(*shapes.before, *shapes.after));
      sums.means.add(without_added_launches(whole, shapes));
      sums.totals.add(whole);
      sums.lost_launches = sums.lost_launches || shapes.after->launches < shapes.before->launches;
    } else {
      unshared.add(by_itself(shapes));
    }
  }
  if (!unshared_known) return sums;
  sums.totals.add(unshared);
  sums.by_total = kernel.reshaped;
  return sums;
}

}  // namespace

void TimeSums::add(const TimeSums& other) {
  before += other.before;
  after += other.after;
  launches += other.launches;
  common_noise += other.common_noise;
  own_variance += other.own_variance;
}

double TimeSums::noise() const {
  return std::hypot(common_noise, std::sqrt(own_variance));
}

Change compare_time(const KernelPair& kernel, Judge& judge, TimeSums& all_kernels) {
  if (!kernel.matched()) return one_sided_time(kernel, judge, all_kernels);
  const Kernel* names = &kernel.after->names;
  KernelSums sums = sum_shapes(kernel);
  if (judge.cards_differ()) {
    for (TimeSums* way : {&sums.medians, &sums.means, &sums.totals}) add_card_noise(*way);
  }

  const bool of_summary =
      kernel.before->shapes.front().median_is_mean || kernel.after->shapes.front().median_is_mean;
  Change change{.figure = &kTime, .basis = of_summary ? Basis::kMean : Basis::kMedian};
  if (sums.by_total) {
    change = time_change(sums.totals, Basis::kTotal);
  } else if (sums.medians.launches > 0) {
    change = time_change(sums.medians, *change.basis);
  }
  judge.judge(change, names);
  if (sums.untimed_before || sums.untimed_after) {
    judge.cannot_compare(
        kTime, names,
        fmt::format("no launch {}was timed {}", change.known() ? "of some of its shapes " : "",
                    which_runs(sums.untimed_before, sums.untimed_after)));
  }

  // The median misses a slowdown of only some launches.
  const auto is_slower = [](const Change& one) {
    return one.outcome == Outcome::kRegression || one.outcome == Outcome::kAccepted;
  };
  if (change.known() && !sums.by_total && !is_slower(change)) {
    Change mean = time_change(sums.means, sums.lost_launches ? Basis::kTotal : Basis::kMean);
    judge.judge(mean, names);
    if (is_slower(mean)) change = mean;
  }

  if (sums.totals.after > sums.totals.before && judge.accepts(kTime.id, names)) return change;
  const bool may_launch_more = !sums.by_total &&
                               kernel.after->timing.launches > kernel.before->timing.launches &&
                               judge.accepts(kLaunches.id, names);
  all_kernels.add(may_launch_more ? sums.means : sums.totals);
  return change;
}

}  // namespace gprof::analyzer::compare
