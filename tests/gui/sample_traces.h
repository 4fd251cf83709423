// Made-up runs, for what the real recordings do not hold.
#pragma once

#include <string>

#include "tests/analyzer/generated_trace.h"

namespace gprof::testing {

inline constexpr std::uint64_t kUs = 1'000;
inline constexpr std::uint64_t kMs = 1'000'000;

// A strided store at `line` of /src/app.cu, or with no line if that is 0.
Code strided_store(std::uint32_t line);

// Each of these finishes the trace, and returns its path.

// After 400 ms of start-up: a copy, then three launches each of "slow", which is flagged at line 3
// of `source`, and of "fast". Each is measured during a 300 ms pause. "unmeasured" runs last.
std::string write_short_run(GeneratedTrace& trace, const format::SourceFile& source);
format::SourceFile sample_source();

// Two ranks on two GPUs, each with two threads, two streams, nested NVTX ranges and 40 steps.
std::string write_two_ranks(GeneratedTrace& trace);

// Ranks with a GPU each, in steps of 1 ms. In a step each copies for 20 us, runs "forward" for 500
// us and all-reduces 4 MiB until 950 us. The `late` rank first runs "reorder" for 300 us more, and
// stalls for 1 ms before the middle step's "forward".
std::string write_slow_job(GeneratedTrace& trace, int ranks, int late, std::uint64_t steps);

// 20 steps of /src/train.py for each rank. In a step, line 4 waits 300 us for its data, line 2 runs
// "gemm" for `gemm_us` through a library's frame, and line 6 launches a graph: "relu" for 60 us and
// "scale" for 40 us, both captured at line 3. Line 7 then waits for the GPU.
std::string write_training(GeneratedTrace& trace, std::uint64_t gemm_us = 600, int ranks = 1);

// `count` launches of "tiny", back to back, and amid them one of "needle", which is flagged.
std::string write_haystack(GeneratedTrace& trace, std::uint64_t count);

// `text` is the name of the kernel, the process, the GPU and an NVTX range, and is in the command,
// a notice and the source.
std::string write_named(GeneratedTrace& trace, const std::string& text);

}  // namespace gprof::testing
