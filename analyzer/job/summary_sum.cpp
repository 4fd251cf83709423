#include "analyzer/job/summary_sum.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "analyzer/rules/ranking.h"
#include "analyzer/stats/host/memory_holders.h"
#include "analyzer/stats/kinds/kernel_kinds.h"
#include "analyzer/stats/steps/step_sums.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

// These bound both the memory for durations and the work of adding each rank's.
constexpr std::size_t kBinsOfAJob = 4 << 20;
constexpr std::size_t kMostBinsOfAClass = 8192;
constexpr std::size_t kLeastBinsOfAClass = 64;

void add_tally(Tally& sum, const Tally& more) {
  add_capped(sum.count, more.count);
  Tally::add_time(sum.total, more.total);
}

void add_total(Total& sum, const Total& more) {
  add_tally(sum, more);
  add_capped(sum.amount, more.amount);
  add_capped(sum.timed_amount, more.timed_amount);
  sum.amount_known = sum.amount_known && more.amount_known;
  sum.estimated += more.estimated;
  sum.failed += more.failed;
}

// Both lists are in the order of their names.
void add_totals(std::vector<Total>& sum, std::vector<Total> more) {
  std::ranges::sort(more, {}, &Total::name);
  std::vector<Total> both;
  std::ranges::merge(sum, more, std::back_inserter(both), {}, &Total::name, &Total::name);
  sum.clear();
  for (Total& total : both) {
    if (!sum.empty() && sum.back().name == total.name) {
      add_total(sum.back(), total);
    } else {
      sum.push_back(std::move(total));
    }
  }
}

OutsideRanges all_work_of(const Summary& summary) {
  OutsideRanges all{.gpu_ops = summary.counts.gpu_ops,
                    .from_other_threads = summary.counts.gpu_ops};
  for (const LaunchClass& one : summary.launches.classes) {
    add_capped(all.kernel_time, one.spread.recorded.total());
    add_capped(all.kernel_time, one.estimates.recorded.total());
    all.estimates += one.estimates.recorded.count();
  }
  for (const Total& copies : summary.activity.copies) all.estimates += copies.estimated;
  all.estimates += summary.activity.memsets.estimated;
  all.gpu_time = all.kernel_time;
  add_capped(all.gpu_time, summary.activity.copy_time().value_or(0));
  add_capped(all.gpu_time, summary.activity.memsets.total.value_or(0));
  return all;
}

constexpr std::array kListsOfTotals = {&Activity::copies, &Activity::api_calls, &Activity::syncs,
                                       &Activity::unified_memory, &Activity::overheads};

}  // namespace

void SummarySum::add(const Trace& group, Summary summary, const Renumbering& places) {
  if (group.processes.empty()) return;
  if (summary.counts.gpu_ops > 0) ++groups_;
  using C = EventCounts;
  for (const auto count : {&C::gpu_ops, &C::timed_gpu_ops, &C::calls, &C::pauses}) {
    sum_.counts.*count += summary.counts.*count;
  }
  add_times(group, summary, places);
  add_activity(group, summary);
  host_.add(summary.host, places.shapes);
  add_steps(sum_.steps, std::move(summary.steps), places);
  add_launches(std::move(summary.launches), places);
  std::ranges::move(summary.processes, std::back_inserter(sum_.processes));
  add_findings(std::move(summary.findings), places);
  add_kind_totals(sum_.kinds, summary.kinds);
  if (std::optional<MemoryRefusal>& refusal = summary.memory.refusal) {
    refusal->process += places.first_process;
    if (refusal->gpu != kNone) refusal->gpu = places.gpus[refusal->gpu];
  }
  add_held_memory(sum_.memory, std::move(summary.memory));
}

void SummarySum::add_times(const Trace& group, const Summary& summary, const Renumbering& places) {
  RunTimes& times = sum_.times;
  times.gpus.resize(job_.gpus.size());
  times.by_kernel.resize(job_.kernels.size());
  times.concurrent.resize(job_.shapes.size());
  sum_.idle.by_gpu.resize(job_.gpus.size());
  add_capped(times.loading, summary.times.loading);
  for (Index kernel = 0; kernel < places.kernels.size(); ++kernel) {
    add_capped(times.by_kernel[places.kernels[kernel]], summary.times.by_kernel[kernel]);
  }
  for (Index shape = 0; shape < places.shapes.size(); ++shape) {
    add_capped(times.concurrent[places.shapes[shape]], summary.times.concurrent[shape]);
  }

  const auto rename = [&](std::optional<RangeName>& range) {
    if (range)
      range = RangeName{texts_[group.texts[range->domain]], texts_[group.texts[range->text]]};
  };
  for (Index own = 0; own < places.gpus.size(); ++own) {
    GpuUse& use = times.gpus[places.gpus[own]];
    const auto peak = std::max(use.peak_memory_bytes, summary.times.gpus[own].peak_memory_bytes);
    if (!use.used) {
      use = summary.times.gpus[own];
      use.process += places.first_process;
      for (IdleTotal& total : sum_.idle.by_gpu[places.gpus[own]] = summary.idle.by_gpu[own])
        rename(total.range);
    }
    use.peak_memory_bytes = peak;
  }
  for (IdleGap gap : summary.idle.large) {
    gap.gpu = places.gpus[gap.gpu];
    gap.next_kernel = places.kernel(gap.next_kernel);
    places.apply(gap.next);
    rename(gap.range);
    gap.call_name = texts_[group.texts[gap.call_name]];
    sum_.idle.large.push_back(gap);
  }
}

void SummarySum::add_launches(LaunchTotals launches, const Renumbering& places) {
  LaunchTotals& all = sum_.launches;
  if (!launches.live.empty()) all.live.resize(all.configs.size());
  all.live.insert(all.live.end(), launches.live.begin(), launches.live.end());
  all.configs.insert(all.configs.end(), launches.configs.begin(), launches.configs.end());
  all.first_launches.resize(job_.kernels.size());
  for (Index kernel = 0; kernel < places.kernels.size(); ++kernel) {
    const std::optional<SlowFirstLaunch>& own = launches.first_launches[kernel];
    std::optional<SlowFirstLaunch>& slowest = all.first_launches[places.kernels[kernel]];
    if (own && (!slowest || own->call > slowest->call)) slowest = own;
  }

  for (LaunchClass& own : launches.classes) {
    own.config += places.first_config;
    const LaunchConfig& config = job_.configs[own.config];
    const std::uint64_t arguments = config.launch.arguments;
    std::size_t position = all.classes.size();
    // Without arguments to go by, a measurement speaks first for its own config.
    if (own.start == kNoTime && (arguments != 0 || !own.is_measured)) {
      const bool vary = (config.launch.flags & format::LaunchShape::kArgumentsVary) != 0;
      position = classes_.try_emplace({config.shape, arguments, vary, own.set_apart}, position)
                     .first->second;
    }
    if (position == all.classes.size())
      all.classes.push_back({own.config, own.start, false, own.set_apart});
    LaunchClass& sum = all.classes[position];
    sum.launches += own.launches;
    sum.graph_launches += own.graph_launches;
    sum.instrumented += own.instrumented;
    add_capped(sum.waiting, own.waiting);
    const std::size_t most_bins =
        std::clamp(kBinsOfAJob / std::max(all.classes.size(), launches.classes.size()),
                   kLeastBinsOfAClass, kMostBinsOfAClass);
    for (const auto member : {&LaunchClass::spread, &LaunchClass::estimates}) {
      Spread& spread = sum.*member;
      spread.add(own.*member);
      spread.recorded.coarsen_to(most_bins);
      if (spread.work) spread.work->coarsen_to(most_bins);
    }
  }
}

void SummarySum::add_activity(const Trace& group, const Summary& summary) {
  const Activity& activity = summary.activity;
  Activity& all = sum_.activity;
  for (const auto list : kListsOfTotals) add_totals(all.*list, activity.*list);
  all.memsets.name = activity.memsets.name;
  add_total(all.memsets, activity.memsets);
  all.unclosed_ranges += activity.unclosed_ranges;
  all.lists_copies = all.lists_copies && activity.lists_copies;
  for (const RangeTotal& own : activity.ranges) {
    RangeTotal& sum =
        ranges_[{texts_[group.texts[own.domain]], texts_[group.texts[own.text]], own.is_mark}];
    add_tally(sum, own);
    sum.gpu_ops += own.gpu_ops;
    sum.estimates += own.estimates;
    for (const auto time :
         {&RangeTotal::gpu_time, &RangeTotal::kernel_time, &RangeTotal::idle_time}) {
      add_capped(sum.*time, own.*time);
    }
  }
  // A group without ranges has all its work outside them, which matters once another has some.
  const OutsideRanges own = activity.outside_ranges.value_or(all_work_of(summary));
  outside_.gpu_ops += own.gpu_ops;
  outside_.estimates += own.estimates;
  outside_.from_other_threads += own.from_other_threads;
  add_capped(outside_.gpu_time, own.gpu_time);
  add_capped(outside_.kernel_time, own.kernel_time);
  if (all.outside_ranges || activity.outside_ranges) all.outside_ranges = outside_;
}

void SummarySum::add_findings(std::vector<Finding> findings, const Renumbering& places) {
  for (Finding& finding : findings) {
    finding.kernel = places.kernel(finding.kernel);
    if (finding.shape != kNone) finding.shape = places.shapes[finding.shape];
    places.apply(finding.example);
    finding.process =
        finding.example.stream != kNone ? job_.process_of(finding.example) : places.first_process;
    Occurrences& all = findings_[{finding.rule, finding.host.value_or(HostPlace{})}];
    Tally::add_time(all.stake, finding.time_at_stake);
    if (all.groups++ == 0 || outranks(finding, all.worst)) all.worst = std::move(finding);
  }
}

// Each rule speaks once of a line, with the figures of the process where it matters most.
void SummarySum::finish_findings() {
  for (auto& [key, all] : findings_) {
    Finding& finding = sum_.findings.emplace_back(std::move(all.worst));
    finding.time_at_stake = all.stake;
    finding.message +=
        fmt::format(" These figures are of {}", job_.processes[finding.process].label);
    if (all.groups > 1) {
      finding.message += fmt::format("; {} of the other {} {} it too", format_count(all.groups - 1),
                                     format_count(groups_ - 1), all.groups == 2 ? "has" : "have");
      finding.process = kNone;
    }
    finding.message += ".";
  }
}

Summary SummarySum::finish(const std::vector<Time>& shifts) {
  finish_findings();
  sum_.host = host_.finish();
  finish_steps(sum_.steps, shifts);
  for (const auto list : kListsOfTotals) {
    std::ranges::stable_sort(sum_.activity.*list, std::greater(), &Total::total);
  }
  for (auto& [key, total] : ranges_) {
    std::tie(total.domain, total.text, total.is_mark) = key;
    sum_.activity.ranges.push_back(total);
  }
  std::ranges::stable_sort(sum_.activity.ranges, std::greater(), &RangeTotal::total);

  sum_.times.widen(0, job_.duration);  // in case no GPU was used
  for (GpuUse& use : sum_.times.gpus) {
    const Time before = shifts[use.process];
    use.widen(before, job_.duration - before - use.run - use.paused - use.not_captured);
  }
  for (IdleGap& gap : sum_.idle.large) {
    gap.span = gap.span.shifted(shifts[job_.process_of(gap.next)]);
    shift_place(job_, shifts, gap.next);
  }
  for (LaunchClass& one : sum_.launches.classes)
    shift_time(one.start, shifts[job_.configs[one.config].process]);
  for (Index process = 0; process < shifts.size(); ++process) {
    sum_.processes[process].work = sum_.processes[process].work.shifted(shifts[process]);
  }
  for (Finding& finding : sum_.findings) shift_place(job_, shifts, finding.example);
  return std::move(sum_);
}

void shift_place(const Trace& job, const std::vector<Time>& shifts, OpPlace& place) {
  if (place.stream != kNone) shift_time(place.start, shifts[job.process_of(place)]);
}

}  // namespace gprof::analyzer
