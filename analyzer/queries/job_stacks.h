// The stacks of whole jobs. These read the events again, a few ranks at a time.
#pragma once

#include <memory>
#include <string>

#include "analyzer/job/job.h"
#include "analyzer/queries/flame.h"

namespace gprof::analyzer {

// Of the steady steps, or else of all that was analysed.
StackTimes job_stacks(const Job& job, bool steady, const Progress& progress = {});

struct StackDifference {
  std::shared_ptr<const StackTimes> times;  // null unless both runs have stacks
  std::string words;                        // what it is of, or why there is none
};

// Of a steady step if both runs have steps.
StackDifference difference_of_jobs(const Job& before, const Job& after,
                                   const Progress& progress = {});

}  // namespace gprof::analyzer
