#include "analyzer/compare/compare.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/compare/finding_changes.h"
#include "analyzer/compare/kernel_changes.h"
#include "analyzer/compare/run_changes.h"
#include "analyzer/compare/steady_runs.h"
#include "analyzer/text/safe_text.h"

namespace gprof::analyzer::compare {
namespace {

std::string listed(const std::set<std::string>& items) {
  return items.empty() ? "none" : list_all({items.begin(), items.end()});
}

// Such runs hold one kernel each, and what lies around its launches is our own.
bool are_replays(const Snapshot& before, const Snapshot& after) {
  return before.program == "gprof-replay" && after.program == before.program;
}

void add_alerts(const Snapshot& before, const Snapshot& after, Comparison& comparison) {
  std::vector<std::string>& lines = comparison.alerts;
  for (const std::string& alert : before.alerts) {
    const bool in_both = std::ranges::count(after.alerts, alert) > 0;
    lines.push_back(fmt::format("{}: {}", in_both ? "Both runs" : "Before", alert));
  }
  for (const std::string& alert : after.alerts) {
    if (std::ranges::count(before.alerts, alert) == 0) lines.push_back("After: " + alert);
  }
  const bool whole_runs = before.coverage.whole_run && after.coverage.whole_run;
  if (!comparison.same_gpus) {
    const bool unnamed = before.gpu_names.contains("") || after.gpu_names.contains("");
    lines.push_back(fmt::format("The GPUs {}differ, so times are not judged: {} before, {} after.",
                                unnamed ? "may " : "", listed(before.gpu_models),
                                listed(after.gpu_models)));
  } else if (whole_runs && before.gpu_uuids != after.gpu_uuids) {
    lines.emplace_back(
        "The runs used different cards of one model. Times are judged, with more noise.");
  }
  if (!whole_runs) return;  // one names no driver, mode or arguments
  if (comparison.same_gpus && before.drivers != after.drivers) {
    lines.emplace_back("The runs used different CUDA drivers.");
  }
  constexpr double kLeastClockChange = 0.02;
  if (before.sm_clock_mhz && after.sm_clock_mhz &&
      std::abs(*after.sm_clock_mhz / *before.sm_clock_mhz - 1) >= kLeastClockChange) {
    lines.push_back(
        fmt::format("The SMs ran at {:.0f} MHz before and {:.0f} MHz after. What that explains "
                    "of the time of kernels counts as noise.",
                    *before.sm_clock_mhz, *after.sm_clock_mhz));
  }
  if (before.modes.contains(format::kModeWatch) || after.modes.contains(format::kModeWatch)) {
    lines.emplace_back(
        "A watched run has only its windows, so its counts and totals go by how many those are. "
        "Compare the medians, and the step.");
  }
  if (before.modes != after.modes) {
    lines.push_back(fmt::format(
        "The modes differ: {} before, {} after. Capturing changes what the caches hold, and so "
        "the time of a kernel with few launches.",
        listed(before.modes), listed(after.modes)));
  }
  if (before.arguments != after.arguments && !are_replays(before, after)) {
    lines.push_back(
        safe_text(fmt::format("The arguments differ: '{}' before, '{}' after.",
                              fmt::join(before.arguments, " "), fmt::join(after.arguments, " "))));
  }
}

void note_new_kernel(const KernelSnapshot& kernel, Judge& judge) {
  const ShapeSnapshot& main = kernel.shapes.front();
  if (judge.limits().findings == GatedFindings::kOff || !main.counted.empty()) return;
  judge.add_gap(
      {&kernel.names, "counts and findings", "not measured after: " + main.why_not_counted});
}

bool has_times(const Snapshot& run) {
  return std::ranges::any_of(
      run.kernels, [](const KernelSnapshot& kernel) { return kernel.timing.timed_launches > 0; });
}

// Launches and registers say nothing of speed, so they carry a verdict only for those who have
// switched times off. Other kernels may do the same job only in the same program.
std::string why_nothing_compared(const Comparison& comparison, Judge& judge) {
  const Snapshot& before = *comparison.runs.before;
  const Snapshot& after = *comparison.runs.after;
  const auto judged_any = [&](const auto& figures) {
    return std::ranges::any_of(figures, [&](const Figure* one) { return judge.has_judged(*one); });
  };
  const bool has_kernels = !before.kernels.empty() || !after.kernels.empty();
  const bool is_same_program = !after.program.empty() && before.program == after.program;
  const auto is_expected = [&](const KernelChange& kernel) {
    return kernel.after != nullptr &&
           (kernel.matched() || judge.accepts(kTime.id, &kernel.after->names));
  };
  if (has_kernels && !is_same_program && std::ranges::none_of(comparison.kernels, is_expected)) {
    return "the runs have no kernel in common";
  }
  if (!judge.limits().of(kTime) && !judge.limits().of(kTotalTime)) {
    return judged_any(kFigures) ? "" : "no figure with a limit is known in both runs";
  }
  const bool times_both = has_times(before) && has_times(after);
  if (judged_any(std::array{&kTime, &kSectors, &kWavefronts, &kLocalAccesses, &kInstructions}) ||
      (has_kernels ? times_both && judge.has_judged(kTotalTime) : judge.has_judged(kCopyTime))) {
    return "";
  }
  return fmt::format("{}, and no kernel was counted in both runs",
                     comparison.same_gpus ? "no time is known on both sides" : "the GPUs differ");
}

// A kernel that the user names is compared even if it ran only in start-up.
bool keeps_named(const SteadyRuns& steady, const Snapshot& before, const Snapshot& after,
                 const Renames& renames) {
  const auto keeps = [](const Snapshot& part, const KernelSnapshot& kernel) {
    return std::ranges::count(part.kernels, kernel.kernel, &KernelSnapshot::kernel) > 0;
  };
  return std::ranges::all_of(renames.named, [&](const Rename& rename) {
    return keeps(steady.before, kernel_called(before, rename.before)) &&
           keeps(steady.after, kernel_called(after, rename.after));
  });
}

void keep_only_named(const Renames& renames, Comparison& comparison) {
  std::set<const Kernel*> named;
  for (const Rename& rename : renames.named) {
    named.insert(&kernel_called(*comparison.runs.before, rename.before).names);
    named.insert(&kernel_called(*comparison.runs.after, rename.after).names);
  }
  std::erase_if(comparison.kernels,
                [&](const KernelChange& one) { return !named.contains(&one.latest().names); });
  std::erase_if(comparison.findings,
                [&](const FindingChange& one) { return !named.contains(one.kernel); });
  std::erase_if(comparison.gaps, [&](const Gap& one) { return !named.contains(one.kernel); });
}

void keep_only_kernels(Comparison& comparison) {
  std::erase_if(comparison.findings,
                [](const FindingChange& one) { return one.kernel == nullptr; });
  comparison.totals.clear();
  comparison.only_kernels = true;
}

}  // namespace

std::size_t Comparison::count(Outcome outcome) const {
  auto total = std::ranges::count(totals, outcome, &Change::outcome) +
               std::ranges::count(findings, outcome, &FindingChange::outcome);
  for (const KernelChange& kernel : kernels) {
    total += std::ranges::count(kernel.counts, outcome, &Change::outcome);
    if (kernel.time.outcome == outcome) ++total;
  }
  return static_cast<std::size_t>(total);
}

Comparison compare_runs(const Snapshot& whole_before, const Snapshot& whole_after,
                        const Limits& limits, const std::vector<AcceptedEntry>& accepted,
                        const Renames& renames) {
  std::shared_ptr<const SteadyRuns> steady = steady_runs(whole_before, whole_after);
  if (steady && !keeps_named(*steady, whole_before, whole_after, renames)) steady.reset();
  const Snapshot& before = steady ? steady->before : whole_before;
  const Snapshot& after = steady ? steady->after : whole_after;
  Comparison comparison{.runs = {&before, &after},
                        .steady_copies = steady,
                        .same_gpus = !before.coverage.devices || !after.coverage.devices
                                         ? before.gpu_names == after.gpu_names
                                         : before.gpu_models == after.gpu_models};
  add_alerts(before, after, comparison);
  Judge judge(limits, accepted, comparison);

  const std::vector<KernelPair> kernels = pair_kernels(before, after, renames);
  if (!kernels.empty() && std::ranges::none_of(kernels, &KernelPair::matched)) {
    judge.add_gap({nullptr, "kernels", "the runs have none in common"});
  }
  for (const Kernel* kernel : retuned_kernels(kernels)) {
    judge.leave_to_totals(kernel, "its library chose other kernels for some calls");
  }
  for (const KernelPair& kernel : kernels) {
    if (kernel.matched() && kernel.before->was_tuned && kernel.after->was_tuned &&
        (kernel.reshaped || kernel.before->names.label != kernel.after->names.label))
      judge.leave_to_totals(&kernel.after->names, "its autotuner chose another configuration");
  }
  TimeSums all_kernels;
  for (const KernelPair& kernel : kernels) {
    KernelChange change{kernel, compare_time(kernel, judge, all_kernels)};
    if (kernel.matched()) change.counts = compare_counts(kernel, judge);
    // Another algorithm needs other registers, and only its time tells if they were well spent.
    for (Change& count : change.counts) {
      if (count.figure == &kRegisters && (is_renamed(kernel) || are_replays(before, after)))
        count = {.figure = &kRegisters,
                 .before = count.before,
                 .after = count.after,
                 .outcome = Outcome::kNotJudged};
    }
    if (kernel.before == nullptr) note_new_kernel(*kernel.after, judge);
    comparison.kernels.push_back(std::move(change));
  }
  comparison.totals = compare_totals(before, after, all_kernels, judge);
  comparison.findings = compare_findings(before, after, kernels, judge);
  if (renames.in_one_run) keep_only_named(renames, comparison);
  if (renames.in_one_run || are_replays(before, after)) keep_only_kernels(comparison);
  comparison.why_nothing_compared = why_nothing_compared(comparison, judge);
  comparison.unused_accepted_lines = judge.unused_lines();
  return comparison;
}

bool passes(const Comparison& comparison) {
  if (comparison.count(Outcome::kRegression) > 0) return false;
  if (comparison.why_nothing_compared.empty()) return true;
  throw CompareError("nothing could be compared: " + comparison.why_nothing_compared);
}

void require_whole_runs(const Snapshot& before, const Snapshot& after) {
  const bool only_copy = before.kernels.empty() && after.kernels.empty() &&
                         !before.copy_loads.empty() && !after.copy_loads.empty();
  for (const Snapshot* run : {&before, &after}) {
    if (!run->fault.empty()) {
      throw CompareError(fmt::format("cannot check {}. {}", run->path, run->fault));
    }
    if (run->modes.contains(format::kModeWatch)) {
      throw CompareError(fmt::format(
          "cannot check {}, which has only windows of its run: record it without --mode watch",
          run->path));
    }
    if (!run->losses.empty()) {
      throw CompareError(fmt::format("cannot check {}, which is incomplete: {}", run->path,
                                     fmt::join(run->losses, "; ")));
    }
    if (run->kernels.empty() && !only_copy) {
      throw CompareError(
          fmt::format("cannot check {}, which is empty: it holds no kernel launch", run->path));
    }
  }
  if (before.endings != after.endings && !before.endings.empty() && !after.endings.empty()) {
    throw CompareError(fmt::format(
        "cannot check runs that ended differently, as one may have stopped early: {} with {}, "
        "{} with {}",
        before.path, listed(before.endings), after.path, listed(after.endings)));
  }
}

}  // namespace gprof::analyzer::compare
