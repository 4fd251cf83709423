// A made-up run of --mode watch.
#pragma once

#include "tests/analyzer/generated_trace.h"

namespace gprof::testing {

inline constexpr std::uint64_t kWindowPeriod = 127'000'000'000;

// 100 steps of 10 ms. train.py:10 launches 8 ms of `gemm` in each, and train.py:20 idles for the
// rest.
format::WindowSummary usual_window(format::PartId process, std::uint64_t number);

// Of `windows` windows, the last two are whole, and have power readings. Window 3 idles 6 ms more
// in each step, at train.py:30.
std::string write_watched_run(GeneratedTrace& trace, std::uint64_t windows);

}  // namespace gprof::testing
