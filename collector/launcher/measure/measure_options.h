#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "collector/cuda/metric_formula.h"
#include "collector/format/metadata.h"

namespace gprof::launcher {

// For which kernels a slower instrument is used.
enum class Extent { kNone, kWhereUseful, kAll };

// How much source goes into the trace.
enum class SourceExtent { kNone, kFunctions, kFiles };

struct MeasureOptions {
  bool counters = true;
  bool source = true;  // without `counters`, through the Sanitizer API
  Extent stalls = Extent::kWhereUseful;
  Extent addresses = Extent::kWhereUseful;
  std::vector<cuda::MetricRequest> metrics;
  std::chrono::nanoseconds reserve{};  // beyond the budget, for programs of very many classes
  bool graphs_first = false;
  SourceExtent stored_source = SourceExtent::kFunctions;
  bool show_progress = false;
  std::string sanitizer;  // its library; empty if there is none

  // What every kernel is to get, or else a reason: format::kWhatCounters and the like.
  [[nodiscard]] std::vector<const char*> wanted() const {
    std::vector<const char*> whats;
    if (counters) whats = {format::kWhatCounters, format::kWhatFurther};
    if (!metrics.empty()) whats.push_back(format::kWhatMetrics);
    if (source) whats.push_back(format::kWhatSource);
    if (stalls == Extent::kAll) whats.push_back(format::kWhatStalls);
    return whats;
  }
};

}  // namespace gprof::launcher
