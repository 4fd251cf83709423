// Measures the program's own launch. Nothing runs twice, and that launch has no true duration.
#pragma once

#include <memory>

#include "collector/inject/measure/measurement.h"

namespace gprof::inject {

// `step` is one of the three that are in place. Throws cuda::Error.
std::unique_ptr<Measurement> measure_in_place(Step step, Tools tools, ShapeEntry& shape,
                                              const KernelLaunch& launch);

}  // namespace gprof::inject
