#include "analyzer/compare/compare.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/compare/finding_changes.h"
#include "analyzer/compare/kernel_changes.h"
#include "analyzer/compare/time_changes.h"
#include "analyzer/text/safe_text.h"

namespace gprof::analyzer::compare {
namespace {

// Copies and whole runs depend on the host, and differ by this much or more between runs.
constexpr double kHostNoise = 0.1;

std::string listed(const std::set<std::string>& items) {
  return items.empty() ? "none" : list_all({items.begin(), items.end()});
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
  const bool has_import = before.imported || after.imported;
  if (!comparison.same_gpus) {
    const bool unnamed = before.gpu_names.contains("") || after.gpu_names.contains("");
    lines.push_back(fmt::format("The GPUs {}differ, so times are not judged: {} before, {} after.",
                                unnamed ? "may " : "", listed(before.gpu_models),
                                listed(after.gpu_models)));
  } else if (!has_import && before.gpu_uuids != after.gpu_uuids) {
    lines.emplace_back("The runs used different cards of one model. Times are judged.");
  }
  if (has_import) return;  // it names no driver, mode or arguments
  if (comparison.same_gpus && before.drivers != after.drivers) {
    lines.emplace_back("The runs used different CUDA drivers.");
  }
  if (before.modes != after.modes) {
    lines.push_back(fmt::format(
        "The modes differ: {} before, {} after. Capturing changes what the caches hold, and so "
        "the time of a kernel with few launches.",
        listed(before.modes), listed(after.modes)));
  }
  if (before.arguments != after.arguments) {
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

void add_totals(const Snapshot& before, const Snapshot& after, const TimeSums& all_kernels,
                Judge& judge, Comparison& comparison) {
  const auto add = [&](Change change) {
    judge.judge(change, nullptr);
    comparison.totals.push_back(std::move(change));
  };
  const auto add_field = [&]<class T>(const Figure& figure, T Snapshot::*field) {
    Change change{&figure, std::optional<double>(before.*field),
                  std::optional<double>(after.*field)};
    if (!change.known()) {
      judge.cannot_compare(
          figure, nullptr,
          fmt::format("not recorded {}", which_runs(!change.before, !change.after)));
    } else if (figure.unit == Unit::kTime) {
      change.noise = kHostNoise * *change.before;
    }
    add(change);
  };
  add(all_kernels.launches > 0
          ? Change{&kTotalTime, all_kernels.before, all_kernels.after, all_kernels.noise}
          : Change{&kTotalTime});
  add_field(kRunTime, &Snapshot::run_time);
  add_field(kCopyTime, &Snapshot::copy_time);
  add_field(kCopies, &Snapshot::copies);
  add_field(kCopyBytes, &Snapshot::copy_bytes);
  add_field(kPeakMemory, &Snapshot::peak_memory_bytes);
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

Comparison compare_runs(const Snapshot& before, const Snapshot& after, const Limits& limits,
                        const std::vector<AcceptedEntry>& accepted) {
  Comparison comparison{.runs = {&before, &after},
                        .same_gpus = before.imported || after.imported
                                         ? before.gpu_names == after.gpu_names
                                         : before.gpu_models == after.gpu_models};
  add_alerts(before, after, comparison);
  Judge judge(limits, accepted, comparison);

  const std::vector<KernelPair> kernels = pair_kernels(before, after);
  if (std::ranges::none_of(kernels, &KernelPair::matched)) {
    judge.add_gap({nullptr, "kernels", "the runs have none in common"});
  }
  TimeSums all_kernels;
  for (const KernelPair& kernel : kernels) {
    KernelChange change{kernel, compare_time(kernel, judge, all_kernels)};
    if (kernel.matched()) change.counts = compare_counts(kernel, judge);
    if (kernel.before == nullptr) note_new_kernel(*kernel.after, judge);
    comparison.kernels.push_back(std::move(change));
  }
  add_totals(before, after, all_kernels, judge, comparison);
  comparison.findings = compare_findings(before, after, kernels, judge);
  comparison.unused_accepted_lines = judge.unused_lines();
  return comparison;
}

void require_whole_runs(const Snapshot& before, const Snapshot& after) {
  for (const Snapshot* run : {&before, &after}) {
    if (!run->fault.empty()) {
      throw CompareError(fmt::format("cannot check {}. {}", run->path, run->fault));
    }
    if (!run->losses.empty()) {
      throw CompareError(fmt::format("cannot check {}, which is incomplete: {}", run->path,
                                     fmt::join(run->losses, "; ")));
    }
    if (run->kernels.empty()) {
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
