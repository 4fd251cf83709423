// --doctor: tries each thing that the collector needs, and says what this machine allows.
#pragma once

#include <string>

namespace gprof::launcher {

// Returns the exit code: 0 if programs can at least be traced.
int run_doctor(const std::string& cupti, const std::string& sanitizer);

}  // namespace gprof::launcher
