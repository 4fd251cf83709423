// What a rule is, and what it is given to judge. docs/findings.md describes each.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analyzer/rules/finding.h"
#include "analyzer/rules/run_facts.h"
#include "analyzer/stats/host/host_lines.h"
#include "analyzer/stats/host/idle_gaps.h"
#include "analyzer/stats/kernel_stats.h"
#include "analyzer/stats/ranks/collectives.h"
#include "analyzer/stats/waits.h"

namespace gprof::analyzer {

// One measured launch, for a rule to judge.
struct MeasuredKernel {
  const Shape& shape;
  const SourceSample& sample;
  SourceCounts totals;
  const std::vector<Source>& sources;  // the trace's
  const format::LaunchShape& launch;
  Verdict verdict;  // empty if the counters are of other launches
  const Trace& trace;
  const Counters* counters;  // null if they are
  Waits waits;
};

// One shape whose launches are described, and long enough for their shape to matter.
struct LaunchedKernel {
  const Shape& shape;
  const ShapeStats& stats;
  const format::DeviceInfo& device;
  const format::LaunchShape& launch;
  const Verdict& verdict;
  GridFill fill;
  // Other kernels ran beside it, or it waits for something: SMs that it leaves free are no loss.
  bool shares_gpu = false;
  const SourceSample* counts = nullptr;  // of the user's own kernel, if it has any
};

// The ranks together. None of their events is loaded.
struct JobFacts {
  const Trace& trace;
  const RunTimes& times;
  const IdleGaps& idle;
  const Collectives& collectives;
  const std::vector<Tally>& configs;  // the launches of each of Trace::configs
  const HostLines& host;
};

// It sets the functions for what it blames: most rules, just one.
struct Rule {
  std::string_view id;  // stable, for scripts
  std::vector<Finding> (*judge_lines)(const MeasuredKernel&) = nullptr;
  std::optional<Finding> (*judge_launch)(const LaunchedKernel&) = nullptr;
  std::optional<Finding> (*judge_run)(const RunFacts&) = nullptr;  // in O(events)
  std::vector<Finding> (*judge_host)(const RunFacts&) = nullptr;   // likewise; one for each line
  std::optional<Finding> (*judge_job)(const JobFacts&) = nullptr;
  // What judge_run would misread a trace without. Copies must also have their sizes.
  std::array<bool Coverage::*, 3> needs{};
  // In unoptimised code, any other rule would blame what the optimiser mends.
  bool judges_debug_builds = false;
};

std::span<const Rule> rules();

}  // namespace gprof::analyzer
