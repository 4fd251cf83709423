// The old profiler's counters, from what is measured today. docs/formats.md gives each formula.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/analysis.h"

namespace gprof::analyzer {

// Whether it can be derived, or the trace holds a metric or an imported counter of that name.
bool is_available_counter(const Trace& trace, const std::string& name);

class LegacyCounters {
 public:
  using Values = std::vector<std::optional<std::int64_t>>;  // one for each name

  LegacyCounters(const Trace& trace, const Analysis& analysis, std::vector<std::string> names);

  // Those of the measured launch of the same shape that is nearest in duration.
  const Values& of(const GpuOp& launch, Time duration);

 private:
  struct Measured {
    std::optional<Time> duration;
    Values values;
  };

  [[nodiscard]] Values derive(const ShapeStats& stats, const SourceSample* sample) const;

  const Trace& trace_;
  std::vector<std::string> names_;
  std::vector<const ShapeStats*> stats_;
  std::vector<std::vector<Measured>> by_shape_;  // filled on first use
};

}  // namespace gprof::analyzer
