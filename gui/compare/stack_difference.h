#pragma once

#include <memory>

#include "analyzer/job/job.h"
#include "analyzer/queries/flame.h"

namespace gprof::gui {

struct StackDifference {
  std::shared_ptr<const analyzer::StackTimes> times;  // null unless both runs have stacks
  std::string words;                                  // what it is of, or why there is none
};

// Of a steady step if both runs have steps. It reads each job's events again, a few ranks at a
// time.
StackDifference compare_stacks(const analyzer::Job& before, const analyzer::Job& after,
                               const analyzer::Progress& progress);

}  // namespace gprof::gui
