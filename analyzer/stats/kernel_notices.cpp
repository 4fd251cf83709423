#include "analyzer/stats/kernel_notices.h"

#include <algorithm>

#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kKernelsInANotice = 4;

std::string describe_fault(const Trace& trace, const Fault& fault) {
  std::vector<std::string> labels;
  labels.reserve(fault.suspects.size());
  for (const Index kernel : fault.suspects) labels.push_back(trace.kernels[kernel].label);
  std::string text = labels.size() == 1 ? "The kernel " + labels.front() : "A kernel";
  text += " faulted with " + fault.error;
  if (labels.size() > 1) text += ": one of " + list_some(labels, kKernelsInANotice);
  return text +
         ". Later work in its context did not run, so the program's results and these times can't "
         "be trusted. compute-sanitizer shows the line.";
}

std::vector<std::string> labels_with(const Trace& trace, const std::vector<KernelStats>& kernels,
                                     bool ShapeStats::*trait) {
  std::vector<std::string> labels;
  for (const KernelStats& kernel : kernels) {
    if (std::ranges::any_of(kernel.shapes, trait))
      labels.push_back(trace.kernels[kernel.kernel].label);
  }
  return labels;
}

}  // namespace

std::vector<format::Notice> kernel_notices(const Trace& trace,
                                           const std::vector<KernelStats>& kernels) {
  std::vector<format::Notice> notices;
  notices.reserve(trace.faults.size() + 2);
  for (const Fault& fault : trace.faults) {
    notices.push_back({"kernel-fault", describe_fault(trace, fault)});
  }
  if (const auto labels = labels_with(trace, kernels, &ShapeStats::is_debug_build);
      !labels.empty()) {
    notices.push_back({"debug-build",
                       "Built with -G, which turns optimisation off and can make a kernel tens of "
                       "times slower: " +
                           list_some(labels, kKernelsInANotice) +
                           ". Build with -lineinfo instead. Until then, only faults that the "
                           "optimiser can't mend are reported."});
  }
  if (const auto labels = labels_with(trace, kernels, &ShapeStats::launches_work);
      !labels.empty()) {
    notices.push_back(
        {"device-launches",
         "Kernels and graphs that are launched from the device can't be traced one by "
         "one. They are missing from the launches, and their time is counted with the "
         "kernel that launched them: " +
             list_some(labels, kKernelsInANotice) + "."});
  }
  return notices;
}

std::optional<format::Notice> unlike_estimates_notice(const LaunchTotals& launches) {
  constexpr Time kLeastPart = 20;  // of all kernels' time
  Time all = 0;
  Time unlike = 0;
  for (const LaunchClass& one : launches.classes) {
    add_capped(all, one.spread.recorded.total());
    add_capped(all, one.estimates.recorded.total());
    const std::optional<Time> longest = one.spread.recorded.max();
    for (const Distribution::Bin& bin : one.estimates.recorded.bins()) {
      if (longest && bin.shortest / 2 > *longest) add_capped(unlike, bin.total);
    }
  }
  if (unlike <= all / kLeastPart) return std::nullopt;
  return format::Notice{"graph-outliers",
                        "Some launches of a graph were far slower than any whose nodes were timed. "
                        "Which node took their " +
                            format_duration(unlike) +
                            " is not measured, and all have a part of it. To find out, use "
                            "--time-all-nodes."};
}

}  // namespace gprof::analyzer
