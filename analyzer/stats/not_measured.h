// What is unknown about each kernel, and why.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/stats/kernel_stats.h"

namespace gprof::analyzer {

enum class Missing : std::uint8_t {
  kCounters,
  kSource,
  kMetrics,
  kStalls,
  kLaunchCounts,
  kBranches,
  kLongLaunches,
  kOtherLaunches,
  kDram,
  kWavefronts,
  kDuration,
  kOccupancy,
  kAchieved,
};

std::string_view name_of(Missing what);  // stable, for scripts

struct NotMeasured {
  Index shape = 0;
  Missing what = Missing::kSource;  // docs/report.md lists these and the codes
  std::string code;                 // stable, for scripts
  std::string reason;
};

// Whether it tells of launches that no source counts speak for.
bool is_about_source(const NotMeasured& entry);

// In the order of the kernels and their shapes.
std::vector<NotMeasured> not_measured(const Trace& trace, const std::vector<KernelStats>& kernels);

// Why the shape's verdict has no bound, in plain words.
std::string why_no_verdict(const Trace& trace, const ShapeStats& shape);

// Likewise, why it lacks a counter of the further passes, and why it has no instruction mix.
std::string why_no_further_counters(const Trace& trace, const ShapeStats& shape);
std::string why_no_operations(const Trace& trace, const ShapeStats& shape);

// Whether the run used --mode stalls.
bool samples_stalls(const Trace& trace);

// Entries that share a reason.
struct NotMeasuredGroup {
  std::string what;  // in words: "hardware counters and source counts"
  std::string reason;
  std::vector<Index> kernels;      // in Trace::kernels, each once
  bool only_lesser_shapes = true;  // the shape that takes most time is not among them, for any
  Time uncounted_time = 0;         // of the launches that it leaves without source counts
};

// In order of first appearance, so the costliest kernel's come first.
std::vector<NotMeasuredGroup> group_by_reason(const Trace& trace,
                                              const std::vector<KernelStats>& kernels,
                                              const std::vector<NotMeasured>& entries);

}  // namespace gprof::analyzer
