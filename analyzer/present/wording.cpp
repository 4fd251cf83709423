#include "analyzer/present/wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/present/history_wording.h"
#include "analyzer/present/step_wording.h"
#include "analyzer/rules/old_counters.h"
#include "analyzer/stats/statistics.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

std::string duration_or_unknown(std::optional<Time> time, bool is_estimate = false) {
  return format_or(time, [&](Time known) { return format_estimate(known, is_estimate); });
}

void add_failed_endings(const Trace& trace, std::vector<std::string>& lines) {
  constexpr std::size_t kMostEndings = 4;
  std::set<std::string> endings;
  for (const Launcher& launcher : trace.launchers) {
    if (!launcher.end) continue;
    if (launcher.end->signal != 0) {
      endings.insert(fmt::format("was ended by signal {}", launcher.end->signal));
    } else if (launcher.end->exit_code != 0) {
      endings.insert(fmt::format("exited with status {}", launcher.end->exit_code));
    }
  }
  if (endings.empty()) return;
  lines.push_back(fmt::format("The program {}{}.",
                              list_some({endings.begin(), endings.end()}, kMostEndings),
                              trace.launchers.size() > 1 ? " on one rank or more" : ""));
}

std::string describe_run(const Trace& trace, const Analysis& analysis) {
  const RunTimes& times = analysis.times;
  if (analysis.counts.gpu_ops == 0 && !trace.coverage.whole_run)
    return "The file lists no GPU work.";
  if (analysis.counts.gpu_ops == 0)
    return fmt::format("No GPU work in {}.", format_duration(times.wall));
  if (trace.is_untimed()) {
    return fmt::format("{} of {}; times not measured.",
                       counted(analysis.counts.gpu_ops, "launch", "launches"),
                       counted(analysis.kernels.size(), "kernel"));
  }
  const bool any_timed = analysis.counts.timed_gpu_ops > 0;
  std::string text = times.has_idle_times || !any_timed ? "GPU busy time not measured."
                                                        : "GPU idle time not measured.";
  if (any_timed && times.busy_share) {
    const std::string busy =
        fmt::format("busy {} of {}", format_share(*times.busy_share), format_duration(times.run));
    text = times.used_gpus > 1
               ? fmt::format("{} GPUs {} on average.", format_count(times.used_gpus), busy)
               : "GPU " + busy + ".";
  }
  const Activity& activity = analysis.activity;
  text += analysis.kernels.empty() && trace.coverage.kernels
              ? " No kernels"
              : " Kernels " +
                    duration_or_unknown(analysis.kernel_time, has_estimates(analysis.kernels));
  const bool migrates = std::ranges::any_of(activity.unified_memory, &Total::amount_is_bytes);
  text += activity.copies.empty() && activity.lists_copies
              ? (migrates ? ", migrations of managed memory" : ", no copies")
              : ", copies " +
                    duration_or_unknown(activity.copy_time(),
                                        std::ranges::any_of(activity.copies, &Total::estimated));
  if (activity.memsets.count > 0)
    text +=
        ", memsets " + duration_or_unknown(activity.memsets.total, activity.memsets.estimated > 0);
  return text + (times.used_gpus > 1 ? ", on all of them." : ".");
}

}  // namespace

std::vector<std::string> alerts(const Trace& trace, const Analysis& analysis) {
  std::vector<std::string> lines;
  // Each of a thousand ranks may have a notice and a loss of its own.
  constexpr std::size_t kMostAlike = 12;
  std::map<std::string_view, std::size_t> alike;
  for (const format::Notice& notice : analysis.notices) {
    if (++alike[notice.code] <= kMostAlike) lines.push_back(safe_text(notice.message));
  }
  for (const auto& [code, count] : alike) {
    if (count <= kMostAlike) continue;
    lines.push_back(fmt::format("And {} more of the kind {}; --json lists them.",
                                format_count(count - kMostAlike), safe_text(code)));
  }
  if (!trace.complete()) {
    const auto listed = std::span(trace.losses).first(std::min(trace.losses.size(), kMostAlike));
    const std::size_t more = trace.losses.size() - listed.size();
    lines.push_back(fmt::format("This trace is incomplete: {}{}.",
                                safe_text(fmt::to_string(fmt::join(listed, "; "))),
                                more > 0 ? "; and " + format_count(more) + " more" : ""));
  }
  if (trace.invalid_times > 0) {
    lines.push_back(fmt::format("Left out of all durations: {} with invalid times.",
                                counted(trace.invalid_times, "record")));
  }
  add_failed_endings(trace, lines);
  return lines;
}

bool has_estimates(std::span<const KernelStats> kernels) {
  return std::ranges::any_of(
      kernels, [](const KernelStats& kernel) { return kernel.timing.estimated_launches > 0; });
}

bool has_slowed_launches(std::span<const KernelStats> kernels) {
  return std::ranges::any_of(kernels, [](const KernelStats& kernel) {
    return std::ranges::any_of(kernel.shapes, &ShapeStats::was_slowed);
  });
}

std::string headline(const Trace& trace, const Analysis& analysis) {
  return leads_with_steps(analysis) ? describe_steps(analysis) : describe_run(trace, analysis);
}

std::string time_remarks(const Trace& trace, const Analysis& analysis) {
  const RunTimes& times = analysis.times;
  if (analysis.counts.gpu_ops == 0 || trace.is_untimed()) return {};
  std::vector<std::string> left_out;
  if (times.paused > 0)
    left_out.push_back(format_duration(times.paused) + " of the profiler's pauses");
  if (trace.replay_time) left_out.push_back(format_duration(*trace.replay_time) + " of replays");
  if (times.not_captured > 0 && !trace.chosen && !trace.is_watched()) {
    left_out.push_back(format_duration(times.not_captured) + " with recording off");
  }
  std::vector<std::string> idle;
  const auto add_idle = [&](Time time, const char* when) {
    if (time > 0) idle.push_back(format_duration(time) + when);
  };
  // The program's start is in the launcher's records, which a cut file loses first.
  add_idle(times.before_first_work, trace.launchers.empty() && trace.has_whole_run()
                                        ? " or more before the first GPU work"
                                        : " before the first GPU work");
  add_idle(times.between_work, " in gaps");
  add_idle(times.after_last_work, " at the end");
  std::vector<std::string> sentences;
  if (trace.chosen) {
    // In three digits, the ends of a brief stretch might read alike.
    const bool is_brief = trace.chosen->duration() < trace.chosen->start / 50;
    const auto in_words = is_brief ? format_moment : format_duration;
    sentences.push_back(fmt::format("Only from {} to {}.", in_words(trace.chosen->start),
                                    in_words(trace.chosen->end)));
  }
  if (std::string windows = windows_remark(trace, analysis); !windows.empty())
    sentences.push_back(std::move(windows));
  if (leads_with_steps(analysis)) sentences.push_back("In all: " + describe_run(trace, analysis));
  if (!idle.empty()) sentences.push_back(fmt::format("Idle {}.", list_all(idle)));
  if (times.loading > 0) {
    sentences.push_back(fmt::format("Loading code {}.", format_duration(times.loading)));
  }
  if (!left_out.empty()) sentences.push_back(fmt::format("Not counted: {}.", list_all(left_out)));
  return fmt::to_string(fmt::join(sentences, " "));
}

std::string no_findings_remark(const Analysis& analysis) {
  if (analysis.kernels.empty()) return "No kernel was recorded, so none was judged.";
  const auto kernels_with = [&](auto has) {
    return std::ranges::count_if(analysis.kernels, [&](const KernelStats& kernel) {
      return std::ranges::any_of(kernel.shapes, has);
    });
  };
  if (std::ranges::count(analysis.not_measured, "not-in-file", &NotMeasured::code) > 0) {
    return kernels_with(has_old_counters) > 0
               ? "No findings in the counters that the file holds; all else is unknown."
               : "Findings are unknown for the kernels' code: the file has no counter that a rule "
                 "reads.";
  }
  const auto measured =
      kernels_with([](const ShapeStats& shape) { return !shape.source_samples.empty(); });
  if (measured == 0)
    return "Findings are unknown for the kernels' code, which was not measured. The run shows no "
           "fault.";
  if (kernels_with(&ShapeStats::is_debug_build) > 0) {
    return "No findings that hold for a build with -G; what an optimised one has is unknown.";
  }
  const Time covered = time_with(analysis.kernels, &ShapeStats::source_time);
  constexpr double kNearlyAll = 0.9;
  if (const double share = share_of(covered, judged_kernel_time(analysis.kernels)).value_or(1);
      share < kNearlyAll) {
    return fmt::format(
        "No findings in the {} of kernel time that was measured; the rest is unknown.",
        format_share(share));
  }
  const auto in_part = kernels_with(&ShapeStats::counters_atypical);
  return fmt::format(
      "No findings in the {} measured, of {}{}.", counted(measured, "kernel"),
      format_count(analysis.kernels.size()),
      in_part > 0 ? fmt::format("; but the long launches of {} were not", format_count(in_part))
                  : "");
}

std::string waiting_remark(const Trace& trace, std::span<const KernelStats> kernels) {
  constexpr std::size_t kKernelsNamed = 2;
  constexpr Time kLeastPart = 10;  // a tenth
  std::vector<std::string> waits;
  for (const KernelStats& kernel : kernels) {
    if (kernel.timing.waiting <= kernel.timing.total.value_or(0) / kLeastPart) continue;
    waits.push_back(fmt::format("{} of {}", format_duration(kernel.timing.waiting),
                                trace.kernels[kernel.kernel].label));
  }
  if (waits.empty()) return {};
  return fmt::format("Left out, as it only waits after an early start: {}.",
                     list_some(waits, kKernelsNamed));
}

std::string untraced_remark(const Trace& trace, std::span<const KernelStats> kernels) {
  constexpr std::size_t kKernelsNamed = 3;
  std::vector<std::string> times;
  for (const KernelStats& kernel : kernels) {
    const auto shape = std::ranges::find_if(
        kernel.shapes, [](const ShapeStats& one) { return one.untraced_median.has_value(); });
    if (shape == kernel.shapes.end()) continue;
    std::string name = trace.kernels[kernel.kernel].label;
    if (kernel.shapes.size() > 1) name += " (" + describe_shape(trace.shapes[shape->shape]) + ")";
    times.push_back(fmt::format("{} takes {}, not {}", name,
                                format_duration(*shape->untraced_median),
                                format_duration(*shape->timing.work_median)));
  }
  if (times.empty()) return {};
  return fmt::format("Tracing slows kernels of many short blocks. Untraced, {}.",
                     list_some(times, kKernelsNamed));
}

std::string describe(const Trace& trace, const Analysis& analysis, const NotMeasuredGroup& group,
                     std::size_t most_names) {
  std::string kernels = counted(group.kernels.size(), "kernel");
  if (most_names > 0) {
    std::vector<std::string> labels;
    labels.reserve(group.kernels.size());
    for (const Index kernel : group.kernels) labels.push_back(trace.kernels[kernel].label);
    kernels = labels.size() == 1 ? labels.front()
                                 : fmt::format("{} ({})", kernels, list_some(labels, most_names));
  }
  // Many kernels can be little of the time, and one can be most of it.
  if (const Time all = analysis.kernel_time.value_or(0);
      trace.replay_time && group.uncounted_time > 0 && group.uncounted_time < all) {
    kernels += ", " + format_share(*share_of(group.uncounted_time, all)) + " of kernel time";
  }
  return fmt::format("{} of {}{}: {}", group.what,
                     group.only_lesser_shapes ? "lesser shapes of " : "", kernels,
                     safe_text(group.reason));
}

std::string title_with_share(const Finding& finding) {
  if (finding.scope == Scope::kRun && finding.time_at_stake) {
    return fmt::format("{}; up to {}", finding.title, format_duration(*finding.time_at_stake));
  }
  if (!finding.stake_share) return finding.title;
  if (*finding.stake_share == 0) return finding.title + "; it costs no time here";
  return fmt::format("{}; up to {} of kernel time", finding.title,
                     format_share(*finding.stake_share));
}

std::string format_total(const Timing& timing) {
  return duration_or_unknown(timing.work(), timing.estimated_launches > 0);
}

std::string describe_shape(const Shape& shape) {
  if (shape.block[0] == 0 && shape.grid[0] == 0) return "unknown shape";
  const auto describe = [](const format::Dim3& dims) {
    return dims[0] == 0 ? "unknown" : format_dims(dims);
  };
  return fmt::format("grid {}, block {}", describe(shape.grid), describe(shape.block));
}

}  // namespace gprof::analyzer
