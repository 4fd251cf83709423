#include "analyzer/present/explain.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/present/value.h"
#include "analyzer/present/wording.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {

std::string bound_in_words(const Verdict& verdict) {
  if (verdict.limit) return std::string(limit_in_words(verdict));
  if (verdict.is_from_stalls) return "arithmetic";
  return verdict.bound == Bound::kLatency ? "latency" : "too little work";
}

std::string describe_verdict(const Trace& trace, const ShapeStats& shape) {
  const Verdict& verdict = shape.verdict;
  if (!verdict.bound)
    return fmt::format("{}: {}", kNotMeasured, safe_text(why_no_verdict(trace, shape)));
  if (verdict.bound == Bound::kTooLittleWork) {
    if (!verdict.fill || !verdict.fill->is_small()) {
      return fmt::format("too little work: a launch of under {} is mostly its start and end",
                         format_duration(kBriefLaunch));
    }
    return fmt::format("too little work: {} in {} can't fill this GPU",
                       counted(capped_count(verdict.fill->threads), "thread"),
                       counted(capped_count(verdict.fill->blocks), "block"));
  }
  if (verdict.is_from_stalls)
    return "bound by compute: warps mostly queue for a full arithmetic pipe";
  const auto at_peak = [&](std::string_view words, GpuUnit unit) {
    return fmt::format("{} at {} of peak", words, format_share(*verdict.busy_share(unit)));
  };
  const std::string busiest = at_peak(unit_in_words(*verdict.busiest), *verdict.busiest);
  if (verdict.bound == Bound::kLatency) {
    return fmt::format(
        "bound by latency: warps mostly wait, and the busiest unit is {}; {} for what{}", busiest,
        shape.stalls ? "its stalls show" : "gprof-collect --mode stalls shows",
        shape.counters->could_have_further()
            ? ""
            : ". This file lacks the SFU, atomics, textures, constants and the link to L2");
  }
  std::string text = fmt::format("bound by {}: {}", name_of(*verdict.bound),
                                 at_peak(limit_in_words(verdict), *verdict.limit));
  if (verdict.limit != verdict.busiest) {
    text += fmt::format(", so little is gained by easing {}", busiest);
  }
  return text;
}

std::string describe_bandwidth(const Verdict& verdict, Length length) {
  std::string achieved = to_words(verdict.bandwidth, Unit::kBytesPerSecond);
  if (!verdict.bandwidth) return achieved;
  if (!verdict.peak_bandwidth) return achieved + "; the peak is not known";
  return fmt::format("{}, {} of {}{}", achieved, format_share(*verdict.busy_share(GpuUnit::kDram)),
                     length == Length::kFull ? "the peak of " : "",
                     to_words(verdict.peak_bandwidth, Unit::kBytesPerSecond));
}

std::string describe_units(const Verdict& verdict) {
  std::string text;
  for (const GpuUnit unit : kGpuUnits) {
    const std::optional<double> busy = verdict.busy_share(unit);
    // Most kernels hardly touch those after the first four.
    constexpr double kWorthNaming = 0.05;
    if (!busy || (unit >= GpuUnit::kTensor && *busy == 0) ||
        (unit >= GpuUnit::kLink && *busy < kWorthNaming)) {
      continue;
    }
    text +=
        fmt::format("{}{} {}", text.empty() ? "" : ", ", unit_in_words(unit), format_share(*busy));
  }
  return text;
}

bool has_estimated_nodes(const KernelStats& kernel) {
  return kernel.timing.estimated_launches > 0 &&
         std::ranges::none_of(kernel.shapes, &ShapeStats::was_slowed);
}

std::vector<TimePart> time_parts(const Analysis& analysis) {
  const RunTimes& times = analysis.times;
  const Activity& activity = analysis.activity;
  using enum TimePart::Kind;
  std::vector<TimePart> parts = {
      {kStartUp, "start-up", times.before_first_work},
      {kKernels, "kernels", times.in_kernels,
       std::ranges::any_of(analysis.kernels, has_estimated_nodes)},
      {kCopies, "copies", times.in_copies, std::ranges::any_of(activity.copies, &Total::estimated)},
      {kMemsets, "memsets", times.in_memsets, activity.memsets.estimated > 0},
      {kIdle, "idle", times.between_work},
      {kEnding, "ending", times.after_last_work}};
  std::erase_if(parts, [](const TimePart& part) { return part.time == 0; });
  return parts;
}

std::string describe_gap(const Trace& trace, const Analysis& analysis, const IdleGap& gap) {
  std::string text = cause_in_words(trace, gap.cause, gap.range);
  if (gap.cause == IdleCause::kOtherCall && (gap.call_name != 0 || !gap.host))
    text = "inside " + safe_text(trace.call_name(gap.call_name));
  if (gap.cause == IdleCause::kUnexplained) {
    text += !trace.coverage.calls && analysis.counts.calls == 0 ? ", as the file lists no API call"
                                                                : " by any traced call";
  }
  if (gap.host) text += (gap.is_before_host ? ", up to " : " at ") + place_in_words(*gap.host);
  if (gap.worker) {
    text += gap.cause == IdleCause::kDataLoader ? ", whose workers were at "
                                                : ", while others were at ";
    text += place_in_words(*gap.worker);
  }
  text += "; before ";
  text += gap.next_kind == OpKind::kKernel ? trace.kernels[gap.next_kernel].label
          : gap.next_kind == OpKind::kCopy ? "a copy"
                                           : "a memset";
  if (gap.cause != IdleCause::kHostRange && gap.range)
    text += fmt::format(" in \"{}\"", short_name(trace, *gap.range));
  return text;
}

std::string idle_gpu(const Trace& trace, const Analysis& analysis, const IdleGap& gap) {
  const bool several = std::ranges::count_if(analysis.times.gpus, &GpuUse::used) > 1;
  return several ? trace.gpus[gap.gpu].label : "";
}

std::string describe_stall(const Trace& trace, const StallCounts& counts, const StallShare& share) {
  const std::string& reason = trace.texts[share.reason];
  return fmt::format("{} {} ({})", format_share(counts.share_of(share.samples)),
                     explain_stall(reason).meaning, reason.empty() ? "unnamed" : safe_text(reason));
}

}  // namespace gprof::analyzer
