// The figures of the plots that show counters. All names are safe text.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/queries/navigation.h"

namespace gprof::analyzer {

struct CounterValue {
  std::string name;
  double value = 0;
  std::optional<double> ideal;
  MetricUnit unit = MetricUnit::kReal;
};

// What was counted in one launch of the shape; empty if nothing was.
std::vector<CounterValue> counts_of(const Trace& trace, const ShapeStats& shape);

struct CounterReading {
  Index shape = 0;
  Time order = 0;  // its launch's start or, for a replay, that of the kernel's first launch
  double value = 0;
};

struct CounterSeries {
  std::string name;
  MetricUnit unit = MetricUnit::kCount;
  bool of_means = false;  // each reading is the mean of a shape's launches, as in nvprof's files
  std::vector<CounterReading> readings;  // one for each launch that was measured, in order
};

// Every counter that any launch has. O(measurements).
std::vector<CounterSeries> counter_series(const Trace& trace, const LaunchIndex& index);

// The first series that is above 0 anywhere, or else the first.
std::size_t first_telling(const std::vector<CounterSeries>& all);

// Where there are more than `most`, the highest of every few in a row. Returns how many that is.
std::size_t keep_highest(std::vector<CounterReading>& readings, std::size_t most);

struct UnitUse {
  std::string name;
  std::optional<double> busy;  // as a share of its peak
  bool busiest = false;
};

// The busiest first. Empty if none was measured.
std::vector<UnitUse> unit_uses(const Verdict& verdict);

}  // namespace gprof::analyzer
