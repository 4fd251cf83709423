#include "analyzer/stats/kernel_notices.h"

#include <algorithm>
#include <functional>

#include "analyzer/text/safe_text.h"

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
                                     const std::function<bool(const ShapeStats&)>& trait) {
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
  // A whole graph has a notice of its own.
  const auto is_parent = [](const ShapeStats& shape) {
    return shape.launches_work && !shape.is_whole_graph();
  };
  if (const auto labels = labels_with(trace, kernels, is_parent); !labels.empty()) {
    notices.push_back(
        {"device-launches",
         "Kernels and graphs that are launched from the device can't be traced one by "
         "one. They are missing from the launches, and their time is counted with the "
         "kernel that launched them: " +
             list_some(labels, kKernelsInANotice) + "."});
  }
  return notices;
}

}  // namespace gprof::analyzer
