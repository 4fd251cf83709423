// Verdicts, the run's time and stalls in plain words, for the terminal and the GUI. All safe text.
#pragma once

#include <string>
#include <vector>

#include "analyzer/analysis.h"
#include "analyzer/stats/host/idle_wording.h"

namespace gprof::analyzer {

enum class Length : std::uint8_t { kBrief, kFull };

// "shared memory", "latency", "too little work". It must have a bound.
std::string bound_in_words(const Verdict& verdict);

// "bound by memory: DRAM is 91% busy", or "not measured: REASON".
std::string describe_verdict(const Trace& trace, const ShapeStats& shape);

// "3051 GB/s, 91% of the peak of 3352 GB/s"; a brief one has "91% of 3352 GB/s".
std::string describe_bandwidth(const Verdict& verdict, Length length = Length::kFull);

// "DRAM 91%, L2 40%, ..."; empty if none was measured.
std::string describe_units(const Verdict& verdict);

struct TimePart {
  enum class Kind : std::uint8_t { kStartUp, kKernels, kCopies, kMemsets, kIdle, kEnding };

  Kind kind = Kind::kIdle;
  std::string name;
  Time time = 0;
  bool has_estimates = false;
};

// The parts of RunTimes::run, in the order of a run. Those that took no time are left out.
std::vector<TimePart> time_parts(const Analysis& analysis);

// Launches that measuring slowed have estimates too, but those are no part of RunTimes::run.
bool has_estimated_nodes(const KernelStats& kernel);

// The cause, with the NVTX range and the work that ended the gap.
std::string describe_gap(const Trace& trace, const Analysis& analysis, const IdleGap& gap);

// The label of the GPU that was idle; empty if the run used no other.
std::string idle_gpu(const Trace& trace, const Analysis& analysis, const IdleGap& gap);

// "72% waiting for global or local memory (long_scoreboard)"
std::string describe_stall(const Trace& trace, const StallCounts& counts, const StallShare& share);

}  // namespace gprof::analyzer
