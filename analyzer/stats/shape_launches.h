// The launches of each shape, and their times.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/stats/kernel_stats.h"

namespace gprof::analyzer {

struct ShapeLaunches {
  ShapeStats stats;
  std::vector<const LaunchClass*> classes;
  Spread spread;
  std::optional<Spread> judged_spread;  // if any launch is set apart

  [[nodiscard]] const Spread& of_judged() const { return judged_spread ? *judged_spread : spread; }
};

inline bool is_judged(const LaunchClass* one) {
  return one->set_apart == SetApart::kNo;
}

// By shape. Each keeps the classes that its figures go by: the judged ones, if it has any.
std::vector<ShapeLaunches> gather_launches(const Trace& trace, const LaunchTotals& launches);

}  // namespace gprof::analyzer
