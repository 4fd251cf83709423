// Taking a GPU's counters holds up whatever kernel runs on it for 2 to 3 ms. So a process waits at
// its first context on each GPU, when it has none running, until gprof-collect has taken them.
//
// It sends the GPU's UUID to a socket of gprof-collect, which hangs up when it may go on.
#pragma once

#include <chrono>
#include <string>

#include "collector/inject/settings.h"

namespace gprof::inject {

// gprof-collect gives up after this long. The process waits a little longer.
inline constexpr std::chrono::seconds kLongestWaitForCounters(5);

std::string counter_wait_socket(const Settings& settings);

void wait_for_counters(const Settings& settings, const std::string& uuid);

}  // namespace gprof::inject
