// Why each GPU was idle between its first work and its last. docs/metrics.md lists the causes.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analyzer/stats/run_times.h"

namespace gprof::analyzer {

// Unified-memory events this close are one episode; between them the driver is handling faults.
inline constexpr Time kFaultHandling = 100'000;

enum class IdleCause : std::uint8_t {
  kContext,
  kLoading,
  kAllocation,
  kCopyCall,
  kLaunchCall,
  kGraphTracing,  // mostly the profiler's, so no line and no finding is charged with it
  kWaitCall,
  kGraphBuilding,
  kUnifiedMemory,
  kHostRange,
  kOtherCall,
  // These need the host's stacks or samples.
  kQueued,  // the work was launched already
  kHostCode,
  kDataLoader,
  kGarbageCollection,
  kCompiling,
  kImporting,
  kFile,
  kPeer,
  kLock,
  kGil,
  kSleep,
  kUnexplained,
  kShortGaps,  // too short, or too many, to look into one by one
};

std::string_view name_of(IdleCause cause);

// Both are in Trace::texts.
struct RangeName {
  Index domain = 0;
  Index text = 0;
};

struct IdleGap {
  Span span;
  Time idle = 0;  // its length, less the profiler's pauses
  IdleCause cause = IdleCause::kUnexplained;
  Time explained = 0;  // the part of `idle` that the cause covers
  Index gpu = 0;
  // The cause, for kHostRange; else the range that launched the work that ended it.
  std::optional<RangeName> range;
  Index call_name = 0;  // for kOtherCall; in Trace::texts
  OpPlace next;         // the work that ended it
  OpKind next_kind = OpKind::kKernel;
  Index next_kernel = kNone;
  std::optional<HostPlace> host;    // the user's line that ran, or waited, for most of `explained`
  std::optional<HostPlace> worker;  // where the threads or processes that it waited for were
  bool is_before_host = false;      // the code was not seen, and `host` made the call after it
};

struct IdleTotal {
  IdleCause cause = IdleCause::kUnexplained;
  std::uint64_t gaps = 0;
  Time idle = 0;
  std::optional<RangeName> range;  // for kHostRange on one GPU: the one with most of that time
  std::optional<HostPlace> host;   // likewise, the user's line
  bool is_before_host = false;     // as in IdleGap
  Time steady = 0;                 // the part of `idle` in the steady steps
};

// Each list has most time first.
struct IdleGaps {
  std::vector<IdleGap> large;
  std::vector<std::vector<IdleTotal>> by_gpu;  // each sums to that GPU's between_work
  // The gaps of all GPUs, and the mean of their times, which sums to RunTimes::between_work.
  std::vector<IdleTotal> by_cause;
};

struct IdleSlices;

// All but `by_cause`. `steady` has each GPU's steady steps. O(slices).
IdleGaps idle_gaps(const Trace& trace, const RunTimes& times, const IdleSlices& slices,
                   const std::vector<SpanSet>& steady);
// Sets `by_cause`, and keeps the largest gaps of all GPUs.
void average_gaps(const RunTimes& times, IdleGaps& gaps);

}  // namespace gprof::analyzer
