#include "analyzer/stats/history.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "analyzer/model/stacks.h"

namespace gprof::analyzer {
namespace {

using format::WindowCost;
using format::WindowSummary;

constexpr std::uint64_t kLeastStepsToCompare = 3;
constexpr double kLeastStepGrowth = 0.05;
constexpr double kLikeLaunches = 1.25;      // beyond this, it is another loop
constexpr double kLeastPartOfGrowth = 0.1;  // for a kernel or a line to be named

double real(std::uint64_t number) {
  return static_cast<double>(number);
}

Time time_from(double nanoseconds) {
  return static_cast<Time>(std::clamp(std::round(nanoseconds), -0x1p61, 0x1p61));
}

const WindowSummary& one_to_show(format::WindowsOfAMoment moment) {
  const WindowSummary& busiest = **std::ranges::max_element(moment, {}, &WindowSummary::kernel_ns);
  // A process that only helps may have a loop of its own.
  std::erase_if(moment, [&](const WindowSummary* one) {
    return one->steps == 0 || one->steps_ns == 0 || one->kernel_ns < busiest.kernel_ns / 10;
  });
  if (moment.empty()) return busiest;
  std::ranges::stable_sort(moment, {}, &WindowSummary::step_ns);
  const double usual = real(moment[moment.size() / 2]->step_ns);
  return **std::ranges::min_element(moment, {}, [&](const WindowSummary* one) {
    return std::pair(std::abs(real(one->step_ns) - usual) > 2 * kLeastStepGrowth * usual,
                     real(one->steps_busy_ns) / real(one->steps_ns));
  });
}

WatchedWindow window_of(const format::WindowsOfAMoment& moment, const Trace& trace) {
  WatchedWindow window{.shown = one_to_show(moment)};
  const Time start =
      time_from(real(window.shown.start - std::min(window.shown.start, trace.epoch_ns)));
  window.span = {start, start + time_from(real(window.shown.length_ns))};
  window.is_whole = std::ranges::binary_search(trace.whole_windows, window.shown.part());
  for (const WindowSummary* one : moment) {
    window.asked |= one->asked;
    add_capped(window.launches, one->launches);
    add_capped(window.kernel_time, time_from(real(one->kernel_ns)));
  }
  window.is_first = window.shown.number == 0;
  return window;
}

// The most windows whose steps launch about as many kernels.
std::vector<Index> windows_of_one_loop(const std::vector<WatchedWindow>& windows) {
  std::vector<Index> all;
  for (Index at = 0; at < windows.size(); ++at) {
    const WatchedWindow& window = windows[at];
    if (!window.is_first && window.has_steps() && window.shown.steps >= kLeastStepsToCompare)
      all.push_back(at);
  }
  const auto launches = [&](Index at) { return real(windows[at].shown.step_launches); };
  std::ranges::stable_sort(all, {}, launches);
  std::pair best(all.begin(), all.begin());
  for (auto first = all.begin(); first != all.end(); ++first) {
    const auto last = std::ranges::upper_bound(all, kLikeLaunches * launches(*first), {}, launches);
    if (last - first > best.second - best.first) best = {first, last};
  }
  return {best.first, best.second};
}

// What one window's list says of a mean step.
class CostsInAStep {
 public:
  CostsInAStep(const std::vector<WindowCost>& costs, std::uint64_t WindowCost::*time,
               double steps) {
    for (const WindowCost& cost : costs) times[place_of(cost)] += real(cost.*time) / steps;
    if (costs.size() >= kCostsInASummary)
      most_unlisted = (real(costs.back().gpu_ns) + real(costs.back().idle_ns)) / steps;
  }

  [[nodiscard]] std::optional<double> of(const HostPlace& key) const {
    const auto found = times.find(key);
    if (found != times.end()) return found->second;
    return most_unlisted == 0 ? std::optional(0.0) : std::nullopt;
  }

  std::map<HostPlace, double> times;
  double most_unlisted = 0;
};

void add_changes(WindowChange::Kind kind, const CostsInAStep& fast, const CostsInAStep& slow,
                 double least, double unsteadiness, std::vector<WindowChange>& changes) {
  for (const auto& [key, time] : slow.times) {
    const std::optional<double> before = fast.of(key);
    const double growth = time - before.value_or(fast.most_unlisted);
    if (growth < std::max(least, unsteadiness * time)) continue;
    WindowChange& change = changes.emplace_back(
        WindowChange{.kind = kind, .slow = time_from(time), .growth = time_from(growth)});
    if (before) change.fast = time_from(*before);
    if (kind == WindowChange::Kind::kKernel) {
      change.kernel = key.function;
    } else {
      change.place = key;
    }
  }
}

std::vector<WindowChange> changes_between(const WindowSummary& fast, const WindowSummary& slow) {
  using enum WindowChange::Kind;
  std::vector<WindowChange> changes;
  const auto add_total = [&](WindowChange::Kind kind, const auto& time_of) {
    const Time before = time_from(time_of(fast) / real(fast.steps));
    const Time after = time_from(time_of(slow) / real(slow.steps));
    changes.push_back({.kind = kind, .fast = before, .slow = after, .growth = after - before});
  };
  add_total(kBusy, [](const WindowSummary& one) { return real(one.steps_busy_ns); });
  add_total(kIdle, [](const WindowSummary& one) {
    return std::max(real(one.steps_ns) - real(one.steps_busy_ns), 0.0);
  });

  const double least = kLeastPartOfGrowth * (real(slow.step_ns) - real(fast.step_ns));
  // A window ends in the middle of a step.
  const double unsteadiness = 1 / real(std::min(fast.steps, slow.steps));
  const auto kernels = [](const WindowSummary& one) {
    const double steps =
        real(one.steps) * std::max(real(one.recorded_ns) / real(one.steps_ns), 1.0);
    return CostsInAStep(one.kernels, &WindowCost::gpu_ns, steps);
  };
  add_changes(kKernel, kernels(fast), kernels(slow), least, unsteadiness, changes);
  for (const auto& [kind, time] :
       {std::pair(kLineWork, &WindowCost::gpu_ns), std::pair(kLineIdle, &WindowCost::idle_ns)}) {
    add_changes(kind, {fast.lines, time, real(fast.steps)}, {slow.lines, time, real(slow.steps)},
                least, unsteadiness, changes);
  }
  std::ranges::stable_sort(changes.begin() + 2, changes.end(), std::greater(),
                           &WindowChange::growth);
  return changes;
}

}  // namespace

std::optional<double> WatchedWindow::busy_share() const {
  const double busy = real(has_steps() ? shown.steps_busy_ns : shown.busy_ns);
  if (lines_time() == 0) return std::nullopt;
  return std::min(busy / lines_time(), 1.0);
}

double WatchedWindow::lines_time() const {
  return real(has_steps() ? shown.steps_ns : shown.recorded_ns);
}

HostPlace place_of(const WindowCost& line) {
  return {line.file, line.line, line.name};
}

History history_of(const Trace& trace) {
  format::WindowsOfAMoment all;
  for (const WindowSummary& summary : trace.windows) all.push_back(&summary);
  History history;
  for (const format::WindowsOfAMoment& moment : format::by_moment(std::move(all)))
    history.windows.push_back(window_of(moment, trace));

  const std::vector<Index> like = windows_of_one_loop(history.windows);
  if (like.size() < 2) return history;
  const auto step_of = [&](Index at) { return real(history.windows[at].shown.step_ns); };
  const auto [fast, slow] = std::ranges::minmax(like, {}, step_of);
  history.contrast = {fast, slow};
  if (step_of(slow) > (1 + kLeastStepGrowth) * step_of(fast)) {
    history.contrast->changes =
        changes_between(history.windows[fast].shown, history.windows[slow].shown);
  }
  return history;
}

}  // namespace gprof::analyzer
