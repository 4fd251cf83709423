#include "analyzer/stats/host/idle_gaps.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <utility>

#include "analyzer/model/stacks.h"
#include "analyzer/stats/host/cause_tally.h"
#include "analyzer/stats/sweep.h"

namespace gprof::analyzer {
namespace {

constexpr Time kLargeGapsInARun = 100;  // a large gap is a hundredth of the working time

void put_most_time_first(std::vector<IdleTotal>& totals) {
  std::erase_if(totals, [](const IdleTotal& total) { return total.gaps == 0; });
  std::ranges::stable_sort(totals, std::greater(), &IdleTotal::idle);
}

IdleTotal& total_of(std::vector<IdleTotal>& totals, IdleCause cause) {
  return totals[static_cast<std::size_t>(cause)];
}

std::optional<RangeName> longest_range(const std::vector<IdleGap>& gaps) {
  std::map<std::pair<Index, Index>, Time> by_range;
  Time most = 0;
  std::optional<RangeName> longest;
  for (const IdleGap& gap : gaps) {
    if (gap.cause != IdleCause::kHostRange || !gap.range) continue;
    const Time in_range = by_range[{gap.range->domain, gap.range->text}] += gap.idle;
    if (in_range > most) std::tie(most, longest) = std::pair(in_range, gap.range);
  }
  return longest;
}

std::vector<IdleTotal> totals_of(const Trace& trace, const GpuSlices& gpu, Time idle,
                                 const SpanSet& steady) {
  std::vector<IdleTotal> totals(kIdleCauses);
  std::array<Index, kIdleCauses> last_gap{};
  last_gap.fill(kNone);
  CauseTally tally(trace);
  SpanCursor in_steady(steady);
  for (const IdleSlice& slice : gpu.slices) {
    IdleTotal& total = total_of(totals, slice.cause);
    total.cause = slice.cause;
    if (std::exchange(last_gap[static_cast<std::size_t>(slice.cause)], slice.next) != slice.next)
      ++total.gaps;
    total.idle += slice.span.duration();
    total.steady += in_steady.overlap(slice.span);
    idle -= slice.span.duration();
    tally.add(slice, slice.span.duration());
  }
  for (const MainCause& main : tally.by_cause()) {
    total_of(totals, main.cause).host = user_place(trace, main.frame);
    total_of(totals, main.cause).is_before_host = main.is_before_frame;
  }
  total_of(totals, IdleCause::kHostRange).range = longest_range(gpu.longest);
  if (!gpu.is_whole) totals.back() = {IdleCause::kShortGaps, gpu.gaps - gpu.longest.size(), idle};
  put_most_time_first(totals);
  return totals;
}

void name_main_cause(const Trace& trace, const IdleSlices& slices, IdleGap& gap) {
  const std::optional<MainCause> main = main_cause(trace, slices, gap.gpu, gap.span);
  if (!main) return;
  if (gap.cause == IdleCause::kHostRange && main->cause != gap.cause) {
    const Index call = trace.ops[trace.find(gap.next)].call;
    const Index range = call == kNone ? kNone : trace.range_of(trace.calls[call]);
    gap.range.reset();
    if (range != kNone) gap.range = {trace.ranges[range].domain, trace.ranges[range].text};
  }
  gap.cause = main->cause;
  gap.explained = main->cause == IdleCause::kUnexplained ? 0 : main->time;
  gap.host = user_place(trace, main->frame);
  gap.worker = user_place(trace, main->worker);
  gap.is_before_host = main->is_before_frame;
}

}  // namespace

std::string_view name_of(IdleCause cause) {
  constexpr std::array kNames = {
      "context",       "loading-code", "allocation",     "copy-call",      "launch-call",
      "graph-tracing", "wait-call",    "graph-building", "unified-memory", "host-range",
      "other-call",    "queued",       "host-code",      "data-loader",    "garbage-collection",
      "compiling",     "importing",    "file",           "peer",           "lock",
      "gil",           "sleep",        "unexplained",    "short-gaps"};
  return kNames[static_cast<std::size_t>(cause)];
}

IdleGaps idle_gaps(const Trace& trace, const RunTimes& times, const IdleSlices& slices,
                   const std::vector<SpanSet>& steady) {
  IdleGaps result;
  for (Index gpu = 0; gpu < slices.gpus.size(); ++gpu) {
    const GpuSlices& own = slices.gpus[gpu];
    const GpuUse& use = times.gpus[gpu];
    result.by_gpu.push_back(totals_of(trace, own, use.between_work, steady[gpu]));
    for (const IdleGap& gap : own.longest) {
      if (gap.idle < (use.busy + use.between_work) / kLargeGapsInARun) continue;
      result.large.push_back(gap);
      if (own.is_whole) name_main_cause(trace, slices, result.large.back());
    }
  }
  return result;
}

void average_gaps(const RunTimes& times, IdleGaps& gaps) {
  gaps.by_cause.assign(kIdleCauses, {});
  std::array<Time, kIdleCauses> most{};  // on one GPU, whose line then stands for all
  for (const std::vector<IdleTotal>& totals : gaps.by_gpu) {
    for (const IdleTotal& own : totals) {
      IdleTotal& all = gaps.by_cause[static_cast<std::size_t>(own.cause)];
      all.cause = own.cause;
      all.gaps += own.gaps;
      all.idle += own.idle / times.used_gpus;
      all.steady += own.steady / times.used_gpus;
      if (Time& longest = most[static_cast<std::size_t>(own.cause)]; own.idle > longest)
        std::tie(longest, all.host, all.is_before_host) =
            std::tie(own.idle, own.host, own.is_before_host);
    }
  }
  put_most_time_first(gaps.by_cause);
  Time rounded_away = times.between_work;
  for (const IdleTotal& total : gaps.by_cause) rounded_away -= total.idle;
  if (!gaps.by_cause.empty()) gaps.by_cause.front().idle += rounded_away;
  std::ranges::stable_sort(gaps.large, std::greater(), &IdleGap::idle);
  gaps.large.resize(std::min<std::size_t>(gaps.large.size(), kLargeGapsInARun));
}

}  // namespace gprof::analyzer
