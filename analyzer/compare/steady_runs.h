// Two runs without the start-up, warm-up and autotuning that both set apart.
#pragma once

#include <memory>

#include "analyzer/compare/snapshot.h"

namespace gprof::analyzer::compare {

struct SteadyRuns {
  Snapshot before;
  Snapshot after;
};

// Work that only one of them sets apart stays in both: else it would look new, or removed. Null if
// there is nothing to leave out.
std::shared_ptr<const SteadyRuns> steady_runs(const Snapshot& before, const Snapshot& after);

}  // namespace gprof::analyzer::compare
