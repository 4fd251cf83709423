// Sentences about the steps of a program's loop. All are safe text.
#pragma once

#include <optional>
#include <string>

#include "analyzer/analysis.h"

namespace gprof::analyzer {

// Whether the steady steps are what the run is about, and so make its headline.
bool leads_with_steps(const Analysis& analysis);

// "A step takes 61.2 ms, with the GPU busy 97% of it (39 steady steps)." There must be a loop.
std::string describe_steps(const Analysis& analysis);

// Of a mean steady step, on all the GPUs that run it.
std::optional<double> joules_a_step(const Analysis& analysis);

// These three are empty if there is nothing to say.
std::string energy_remark(const Analysis& analysis);
std::optional<double> tensor_share_of_steps(const Analysis& analysis);
std::string tensor_remark(const Analysis& analysis);
std::string set_apart_remark(const Trace& trace, const Analysis& analysis);
std::string slow_steps_remark(const Trace& trace, const Analysis& analysis);

// "garbage collection at train.py:124"
std::string describe_slowness(const Trace& trace, const SlowStep& step);

}  // namespace gprof::analyzer
