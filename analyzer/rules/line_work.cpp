#include "analyzer/rules/line_work.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "analyzer/model/stacks.h"
#include "analyzer/stats/statistics.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kMostLinesOfARule = 6;
// Less is set-up, or too little to be worth an edit.
constexpr std::uint64_t kLeastOccasions = 3;
constexpr Time kLeastStakeOfALine = 500'000;
constexpr Time kStakeOfOneOccasion = 20'000'000;
// Where the GPU mostly waits, faster kernels change little.
constexpr double kLeastShareOfSteps = 0.005;

}  // namespace

void WorkByLine::add(const GpuOp& example, std::uint32_t reason, std::uint64_t launches, Time time,
                     Time stake) {
  const Index user = stacks.of(example).user;
  const Frame line = user == kNone ? Frame{} : run_.trace.frames[user];
  LineWork& work = lines_[{line.file, line.function, line.line, reason}];
  work.reason = reason;
  work.launches += launches;
  ++work.occasions;
  add_capped(work.time, time);
  add_capped(work.stake, stake);
  if (work.example != kNone && stake <= work.example_stake) return;
  work.example = static_cast<Index>(&example - run_.trace.ops.data());
  work.example_stake = stake;
}

std::vector<const LineWork*> WorkByLine::costliest_first() const {
  std::vector<const LineWork*> all;
  all.reserve(lines_.size());
  for (const auto& [key, work] : lines_) all.push_back(&work);
  std::ranges::stable_sort(all, std::greater(), &LineWork::stake);
  return all;
}

std::optional<Finding> WorkByLine::judge(const LineWork& work, LeastShares least,
                                         const std::vector<Finding>& found) const {
  // Gaps that outweigh the kernels are those of a slow host, which has rules of its own.
  const double share = share_of(std::min(work.stake, work.time), kernel_time_).value_or(0);
  if (found.size() == kMostLinesOfARule || share < least.for_note ||
      work.stake < (work.occasions < kLeastOccasions ? kStakeOfOneOccasion : kLeastStakeOfALine)) {
    return std::nullopt;
  }
  std::optional<HostPlace> host = user_place(run_.trace, stack_of(work).user);
  if (std::ranges::count(found, host, &Finding::host) > 0) return std::nullopt;
  const bool matters =
      steps_of(work) == 0 || share_of(work.stake, run_.steps.own) >= kLeastShareOfSteps;
  return Finding{
      .severity = share >= least.for_warning && matters ? Severity::kWarning : Severity::kNote,
      .example = run_.trace.place_of(work.example),
      .host = std::move(host),
      .time_at_stake = work.stake,
      .may_rise = least.for_warning <= 1 && stack_of(work).author != Author::kPackage &&
                  run_.may_rise(work.stake)};
}

// 0 unless it is part of every step of the main loops.
std::uint64_t WorkByLine::steps_of(const LineWork& work) const {
  const Steps& steps = run_.steps;
  const Time start = example_of(work).span.start;
  std::uint64_t count = 0;
  bool is_within = false;
  for (const Loop& loop : steps.loops) {
    count += loop.count;
    is_within = is_within || (start >= loop.steady.start && start < loop.steady.end);
  }
  return is_within && steps.is_most_of_run && work.launches >= count ? count : 0;
}

std::string WorkByLine::describe_cost(const LineWork& work) const {
  const std::uint64_t steps = steps_of(work);
  const std::uint64_t parts = std::max<std::uint64_t>(steps, 1);
  return fmt::format("{} and {} {}, {} of kernel time",
                     counted((work.launches + parts / 2) / parts, "launch", "launches"),
                     format_duration(work.time / static_cast<Time>(parts)),
                     steps > 0 ? "a step" : "in all",
                     format_share(share_of(work.time, kernel_time_).value_or(0)));
}

}  // namespace gprof::analyzer
