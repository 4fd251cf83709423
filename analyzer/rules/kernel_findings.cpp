#include "analyzer/rules/kernel_findings.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <tuple>

#include "analyzer/rules/inlined_calls.h"
#include "analyzer/rules/kernel_language.h"
#include "analyzer/rules/old_counters.h"
#include "analyzer/rules/pace.h"
#include "analyzer/rules/rules.h"
#include "analyzer/stats/addresses/pattern_wording.h"
#include "analyzer/stats/instructions.h"
#include "analyzer/stats/statistics.h"
#include "analyzer/text/library_kernels.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kMostNotesForAKernel = 2;
// These two are shares of all kernel time.
constexpr double kLeastStakeInALibrary = 0.01;
constexpr double kLeastStakeForAWarning = 0.005;
// A launch's shape is judged only where it, and not the launch itself, decides the time.
constexpr Time kShortestJudgedLaunch = 20'000;
constexpr Time kLeastJudgedTotal = 200'000;  // one brief launch, as of a hello world, is no loss
// With less of the launch's time left to gain, a warning is a note; and a launch rule is quiet.
constexpr double kLeastGain = 0.1;
constexpr double kLeastGainOfANote = 0.05;
constexpr double kShortestLaunch = 2000;  // in nanoseconds, of one that loads and then stores

auto weight_of(const Finding& finding) {
  return std::tuple(finding.severity, finding.time_at_stake, finding.excess_share);
}

// The first line of the kernel's own code, if any measurement names one.
Location first_line_of(const Trace& trace, const KernelStats& kernel) {
  for (const ShapeStats& shape : kernel.shapes) {
    for (const InstructionRow& row : instructions_of(trace, shape)) {
      if (row.location.source != kNone) return row.location;
    }
  }
  return {};
}

bool can_judge(const Rule& rule, const ShapeStats& shape) {
  return !shape.is_debug_build || rule.judges_debug_builds;
}

// Unoptimised code moves a float4 or the like piece by piece, and each piece looks strided.
bool may_be_a_split_vector(const Finding& finding) {
  constexpr std::int64_t kWidestAccess = 16;
  constexpr double kMostPieces = 4.5;  // of four bytes, with a little for misalignment
  const std::optional<std::int64_t> stride = finding.pattern.value_or(Pattern{}).stride_bytes;
  return stride ? std::abs(*stride) <= kWidestAccess : finding.ratio <= kMostPieces;
}

bool takes_as_long(const SourceSample& one, const SourceSample& other) {
  if (&one == &other) return true;
  if (!one.launch.duration || !other.launch.duration || one.module != other.module) return false;
  const auto [less, more] = std::minmax(*one.launch.duration, *other.launch.duration);
  return more - less <= more / 5;
}

// Lowers a finding to what its fix can gain. False if that is not even worth a note.
bool weigh(const MeasuredKernel& kernel, const ShapeStats* counted, Finding& finding) {
  const char* reason = " Something else sets the kernel's pace, so a fix gains little.";
  if (counted != nullptr && kernel.verdict.busiest) {
    const LaunchConfig& config = kernel.trace.configs[kernel.sample.launch.config];
    const auto time =
        static_cast<double>(std::max<Time>(counted->judged.work_median.value_or(0), 1));
    const double room = waits_for_blocks(*counted, kernel.trace.gpus[config.gpu].info)
                            ? 0
                            : std::max(0.0, 1 - kShortestLaunch / time);
    if (counted->judged.work_median && room < finding.gain_share) {
      finding.gain_share = room;
      reason = " Its time goes to starting the kernel and its blocks, so a fix gains little.";
    }
  }
  if (!(finding.gain_share < std::min(kLeastGain, finding.excess_share))) return true;
  const bool was_small = finding.severity == Severity::kNote;
  finding.severity = Severity::kNote;
  finding.message += reason;
  return !was_small || finding.gain_share >= kLeastGainOfANote || finding.excess_share >= 0.25;
}

// Gathers one kernel's findings from all its shapes and measurements.
class KernelFindings {
 public:
  explicit KernelFindings(const Trace& trace) : trace_(trace) {}

  void judge_lines(const ShapeStats& shape, const WeightedSample& weighted) {
    const SourceSample& sample = trace_.source_samples[weighted.sample];
    // A shape is measured again when its duration shifts. Its counters are of the main kind.
    const bool main =
        takes_as_long(sample, trace_.source_samples[shape.source_samples.front().sample]);
    const bool is_first = &weighted == &shape.source_samples.front();
    const MeasuredKernel measured{
        trace_.shapes[shape.shape],
        sample,
        total_counts(sample),
        trace_.sources,
        trace_.configs[sample.launch.config].launch,
        main ? shape.verdict : Verdict{},
        trace_,
        is_first && shape.counters && !shape.counters_atypical && shape.verdict.busiest
            ? &*shape.counters
            : nullptr,
        {trace_, sample,
         main && shape.stalls ? &trace_.stall_samples[shape.stalls->sample] : nullptr}};
    for (const Rule& rule : rules()) {
      if (rule.judge_lines == nullptr || !can_judge(rule, shape)) continue;
      for (Finding& finding : rule.judge_lines(measured)) {
        finding.rule = rule.id;
        finding.sample = weighted.sample;
        finding.inlined_at = calls_around(trace_, sample, finding.location);
        if (finding.pattern) finding.message += " " + describe_pattern(*finding.pattern);
        if (shape.is_debug_build && may_be_a_split_vector(finding)) continue;
        // The rules about lanes go by the shape of its blocks, and its children have others.
        if (shape.launches_work && !finding.access) continue;
        if (sample.launches > 1) {
          finding.message +=
              " These counts are sums over " + format_count(sample.launches) + " nodes of a graph.";
        }
        if (sample.counted_blocks != 0) {
          finding.message +=
              " These counts are scaled up from " + describe_counted_blocks(trace_, sample) + ".";
        }
        if (!weigh(measured, main ? &shape : nullptr, finding)) continue;
        add(std::move(finding), shape, weighted.time);
      }
    }
  }

  void judge_launch(const ShapeStats& shape, Time concurrent) {
    const Timing& timing = shape.judged;
    if (!shape.resources || !shape.verdict.fill || timing.work_median < kShortestJudgedLaunch ||
        timing.work() < kLeastJudgedTotal)
      return;
    const LaunchConfig& config = trace_.configs[shape.configs.front()];
    const bool waits = (config.launch.flags & format::LaunchShape::kMayWait) != 0;
    const LaunchedKernel launched{
        trace_.shapes[shape.shape],
        shape,
        trace_.gpus[config.gpu].info,
        config.launch,
        shape.verdict,
        *shape.verdict.fill,
        waits || concurrent > *shape.timing.work() / 4,
        is_library_kernel(trace_.kernels[trace_.shapes[shape.shape].kernel])
            ? nullptr
            : main_source_sample(trace_, shape)};
    for (const Rule& rule : rules()) {
      if (rule.judge_launch == nullptr || !can_judge(rule, shape)) continue;
      std::optional<Finding> finding = rule.judge_launch(launched);
      if (!finding || finding->gain_share.value_or(1) < kLeastGain) continue;
      finding->rule = rule.id;
      finding->scope = Scope::kLaunch;
      add(std::move(*finding), shape, timing.work());
    }
  }

  void judge_old_counters(const ShapeStats& shape) {
    for (Finding& finding : find_in_old_counters(trace_, shape)) {
      add(std::move(finding), shape, shape.judged.total);
    }
  }

  std::vector<Finding> take() {
    std::vector<Finding> findings;
    findings.reserve(by_place_.size());
    for (auto& [place, entry] : by_place_) {
      entry.evidence.time_at_stake = entry.stake;
      findings.push_back(std::move(entry.evidence));
    }
    return findings;
  }

 private:
  // `time` is that of the launches which the finding stands for.
  void add(Finding finding, const ShapeStats& shape, std::optional<Time> time) {
    finding.kernel = trace_.shapes[shape.shape].kernel;
    finding.shape = shape.shape;
    if (time && finding.gain_share) {
      finding.time_at_stake = rounded_time(static_cast<double>(*time) * *finding.gain_share);
    }
    const Location& at = finding.location;
    const bool has_line = at.source != kNone;
    // Without lines, a rule reports once for a function, at an offset that may vary.
    Lines lines = {
        {has_line ? trace_.sources[at.source].path : "", has_line ? at.line : at.function}};
    for (const Location& call : finding.inlined_at)
      lines.emplace_back(trace_.sources[call.source].path, call.line);
    const auto [entry, added] =
        by_place_.try_emplace({finding.rule, finding.access, finding.gather, std::move(lines)});
    Tally::add_time(entry->second.stake, finding.time_at_stake);
    if (added || weight_of(finding) > weight_of(entry->second.evidence)) {
      entry->second.evidence = std::move(finding);
    }
  }

  struct Entry {
    Finding evidence;
    std::optional<Time> stake;
  };
  using Lines = std::vector<std::pair<std::string, std::uint32_t>>;  // a line, and its calls
  using Place = std::tuple<std::string_view, std::optional<Access>, bool, Lines>;

  const Trace& trace_;
  std::map<Place, Entry> by_place_;
};

// Of the first finding. A fix for one of several lines with the same fault depends on the others,
// one for a gather on the data, and a last wave runs faster than a full one by an unknown amount.
void estimate_gain(const KernelStats& kernel, std::vector<Finding>& findings) {
  // After a small change the next limit is rarely at its peak. This fits measured fixes.
  constexpr double kPartOfASmallBound = 0.6;
  Finding& first = findings.front();
  const auto shape = std::ranges::find(kernel.shapes, first.shape, &ShapeStats::shape);
  const auto is_alike = [&](const Finding& each) {
    return each.rule == first.rule && each.severity == Severity::kWarning;
  };
  if (!first.time_at_stake || !first.gain_share || !shape->verdict.busiest || first.gather ||
      first.rule == "tail-wave" || std::ranges::count_if(findings, is_alike) > 1) {
    return;
  }
  const double part = std::lerp(kPartOfASmallBound, 1.0, *first.gain_share);
  first.likely_gain = rounded_time(part * static_cast<double>(*first.time_at_stake));
}

// The user can't edit such a kernel, so only a real and costly fault is worth a note.
void soften_for_library(std::vector<Finding>& findings, Time kernel_time) {
  std::erase_if(findings, [&](const Finding& finding) {
    return finding.severity == Severity::kNote ||
           share_of(finding.time_at_stake, kernel_time).value_or(0) < kLeastStakeInALibrary;
  });
  for (Finding& finding : findings) {
    finding.severity = Severity::kNote;
    finding.advice = finding.scope == Scope::kLaunch
                         ? "This kernel comes from a library, which chose how to launch it. Try "
                           "larger or other sizes, or batch several calls into one."
                         : "This kernel comes from a library. Try other sizes or another layout "
                           "for its data, such "
                           "as contiguous arrays.";
  }
}

}  // namespace

std::vector<Finding> findings_of(const Trace& trace, const KernelStats& kernel,
                                 const RunTimes& times, Time kernel_time) {
  KernelFindings gathered(trace);
  for (const ShapeStats& shape : kernel.shapes) {
    if (shape.judged.launches == 0) continue;
    for (const WeightedSample& sample : shape.source_samples) {
      const bool is_set_apart = sample.time == 0 && shape.judged.launches < shape.timing.launches;
      if (!is_set_apart) gathered.judge_lines(shape, sample);
    }
    gathered.judge_launch(shape, times.concurrent[shape.shape]);
    if (!trace.coverage.measurements) gathered.judge_old_counters(shape);
  }
  std::vector<Finding> findings = gathered.take();
  const bool is_library = !findings.empty() && is_library_kernel(trace.kernels[kernel.kernel]);
  if (is_library) soften_for_library(findings, kernel_time);
  for (Finding& finding : findings) {
    finding.stake_share = share_of(finding.time_at_stake, kernel_time);
    if (finding.scope == Scope::kLaunch) finding.location = first_line_of(trace, kernel);
    if (!is_library) advise_in_its_language(trace, finding);
    const double most = finding.scope == Scope::kKernel ? kernel.judged_share.value_or(1) : 1;
    if (share_of(finding.time_at_stake, kernel_time).value_or(most) < kLeastStakeForAWarning) {
      finding.severity = Severity::kNote;
    }
  }
  std::ranges::stable_sort(findings, std::greater(), weight_of);
  const std::size_t warnings = std::ranges::count(findings, Severity::kWarning, &Finding::severity);
  if (warnings > 0) estimate_gain(kernel, findings);
  findings.resize(std::min(findings.size(), warnings + kMostNotesForAKernel));
  return findings;
}

}  // namespace gprof::analyzer
