// The rare, irregular contents of a trace, stored as JSON. Keys are only ever added.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "collector/format/records.h"

namespace gprof::format {

inline constexpr int kNoRank = -1;

// Names one writer: a launcher, a profiled process, or the replay of one. Random, and never 0.
using PartId = std::uint64_t;

// Opens the part of a launcher. A job has one launcher, or one for each rank.
struct RunInfo {
  std::string tool_version;
  std::vector<std::string> command;  // redacted, but in a trace of 0.1.0
  std::string folder;
  std::string host;
  std::string mode;  // as given to --mode
  int rank = kNoRank;
  int ranks = 0;  // how many launchers the job has; 0 if unknown
  std::uint64_t start = 0;
  std::uint64_t program_stamp = 0;   // from the sizes and dates of its files; 0 if unknown
  std::vector<std::string> choices;  // the options that chose what to measure and to keep
  // For a job without a unique id: ranks with one `node` were started by one process of its
  // launcher, which `daemon` names. Both are hashes; 0 in other jobs.
  std::uint64_t node = 0;
  std::uint64_t daemon = 0;
};

// Closes the part of a launcher.
struct RunEnd {
  std::uint64_t end = 0;
  int exit_code = 0;  // valid when signal is 0
  int signal = 0;
  bool lost = false;  // a process could not be recorded, or not to its end
};

// Opens the part of a profiled process.
struct ProcessInfo {
  std::uint32_t pid = 0;
  std::uint32_t parent_pid = 0;
  std::string host;
  std::string name;
  int rank = kNoRank;
  std::uint64_t start = 0;  // when the collector was loaded
  bool untimed = false;     // the part has no times: it was added by --join, or is of format 1
  bool watched = false;     // its events are in the parts of its windows
};

// Closes the part of a process that ended by exit(). Without it, the part is unfinished.
struct ProcessEnd {
  std::uint64_t end = 0;
  // After its last launch, a query found a stream or an event finished. Queries leave no records.
  bool polled = false;
};

struct DeviceInfo {
  std::uint32_t ordinal = 0;
  std::string uuid;
  std::string name;
  std::uint32_t driver_version = 0;  // as CUDA counts: 13000 is 13.0
  std::uint32_t cupti_version = 0;
  std::uint32_t compute_major = 0;
  std::uint32_t compute_minor = 0;
  std::uint32_t sm_count = 0;
  std::uint32_t warp_size = 0;
  std::uint32_t max_threads_per_block = 0;
  std::uint32_t max_threads_per_sm = 0;
  std::uint32_t max_blocks_per_sm = 0;
  std::uint32_t registers_per_sm = 0;
  std::uint32_t registers_per_block = 0;
  std::uint32_t shared_bytes_per_sm = 0;
  std::uint32_t shared_bytes_per_block = 0;
  std::uint32_t shared_bytes_per_block_opt_in = 0;
  std::uint32_t reserved_shared_bytes_per_block = 0;
  std::uint32_t l2_bytes = 0;
  std::uint32_t clock_khz = 0;
  std::uint32_t memory_clock_khz = 0;
  std::uint32_t memory_bus_bits = 0;
  std::uint64_t memory_bytes = 0;
  std::uint32_t pcie_generation = 0;  // these two are 0 if the link to the host is not known
  std::uint32_t pcie_lanes = 0;
  bool integrated = false;  // it shares the host's memory
  bool under_mps = false;   // the process reached it through the Multi-Process Service
};

struct ContextInfo {
  std::uint32_t id = 0;
  std::uint32_t device = 0;
  std::uint32_t default_stream = 0;
};

struct ThreadName {
  std::uint32_t thread = 0;
  std::string name;
};

// Recording was switched on or off. A part with none of these recorded all the time.
struct CaptureSwitch {
  std::uint64_t time = 0;
  bool on = false;
};

// What a measurement, or the lack of one, is about.
struct LaunchKey {
  StringId kernel = 0;  // mangled
  std::uint32_t device = 0;
  Dim3 grid{};
  Dim3 block{};
  std::uint32_t dynamic_shared_bytes = 0;
  std::uint32_t code = 0;  // these two are as in LaunchShape
  std::uint64_t arguments = 0;

  bool operator==(const LaunchKey&) const = default;
};

// Opens a part whose contents belong to that of a process. The two share one range of string ids.
struct ReplayInfo {
  PartId process = 0;
};

// The time that a launcher spent on replays.
struct ReplayTime {
  std::uint64_t nanoseconds = 0;
};

inline constexpr const char* kMemoryBefore = "before";  // all of it, as the launch found it
inline constexpr const char* kMemoryLater = "later";    // all of it, from another moment
inline constexpr const char* kMemoryPart = "part";

// The run of a captured launch on which a measurement was taken. Empty in format 1.
struct Replay {
  std::string memory;           // what it ran on
  std::uint64_t traced_ns = 0;  // the duration of the launches that it repeats
  std::uint64_t own_ns = 0;     // with no instrument on
};

inline constexpr const char* kMethodReplay = "replay";
inline constexpr const char* kMethodPatched = "patched";  // a replay under the Sanitizer API
// The other three are of format 1.
inline constexpr const char* kMethodInPlace = "in-place";
inline constexpr const char* kMethodGraph = "graph";
// Only the first instruction, barriers and memory accesses have records, and only for the lanes
// whose predicate holds. Branches are not counted.
inline constexpr const char* kMethodAddresses = "addresses";

// The counters that every CounterMeasurement holds, under these names on every chip.
inline constexpr const char* kCounterDurationNs = "duration_ns";
inline constexpr const char* kCounterAchievedOccupancy = "achieved_occupancy";  // 0 to 1
inline constexpr const char* kCounterInstructions = "instructions";
inline constexpr const char* kCounterDramReadBytes = "dram_read_bytes";
inline constexpr const char* kCounterDramWriteBytes = "dram_write_bytes";
// How busy a unit was over the launch, as a share of its peak from 0 to 1. Some chips lack some.
inline constexpr const char* kCounterIssueBusy = "issue_busy";  // the warp schedulers
inline constexpr const char* kCounterL1Busy = "l1_busy";        // L1 and shared memory
inline constexpr const char* kCounterL2Busy = "l2_busy";
inline constexpr const char* kCounterTensorBusy = "tensor_busy";
inline constexpr const char* kCounterFp64Busy = "fp64_busy";

// Hardware counters of one launch. A counter that the chip lacks is absent.
struct CounterMeasurement {
  LaunchKey key;
  std::uint32_t correlation = 0;  // of the launch that was measured or replayed
  std::string method;
  std::map<std::string, double> counters;
  std::map<std::string, double> metrics;  // those asked for with --metrics, by the user's names
  Replay replay;
};

// A line of the user's that calls a function which the compiler inlined.
struct InlinedCall {
  StringId file = 0;
  std::uint32_t line = 0;
  std::uint32_t inlined_at = 0;  // as in InstructionRecord: an earlier call, or 0
};

// Per-instruction counts of one launch. Its InstructionRecords come before it.
//
// Its WarpAccessRecords may follow. One key has several where its launches differ in duration.
struct SourceMeasurement {
  LaunchKey key;
  std::uint32_t correlation = 0;
  std::string method;
  std::uint32_t id = 0;
  std::uint32_t instruction_records = 0;  // how many belong to it; fewer means that some were lost
  std::uint64_t module = 0;               // a checksum of the module's code
  // Above 1 only in a graph of format 1: the counts are then sums over its nodes that run this
  // kernel.
  std::uint32_t launches = 1;
  std::uint32_t block_records = 0;
  Replay replay;
  std::uint64_t counted_blocks = 0;  // unless 0, only so many ran, and the counts are scaled up
  std::vector<InlinedCall> calls;
};

// Samples of where one launch's warps were. Its StallRecords come before it.
struct StallMeasurement {
  LaunchKey key;
  std::uint32_t correlation = 0;
  std::uint32_t id = 0;
  std::uint32_t stall_records = 0;  // how many belong to it; fewer means that some were lost
  std::uint64_t module = 0;
  std::uint64_t dropped_samples = 0;
  Replay replay;
};

// How much longer tracing makes each launch, as two replays showed. CUPTI's work grows with the
// number of blocks.
struct TracingCost {
  LaunchKey key;
  std::uint64_t nanoseconds = 0;
};

// A kernel faulted, which ends all work in its context. It was launched between these two calls.
struct KernelFault {
  std::string error;  // such as CUDA_ERROR_ILLEGAL_ADDRESS
  std::uint32_t context = 0;
  std::uint32_t after = 0;  // correlation ids
  std::uint32_t until = 0;
  StringId kernel = 0;  // set in a second one, if the replay of a launch in between faulted too
};

// The machine code of one function of a measured module. It may be in any part.
struct Disassembly {
  std::uint64_t module = 0;
  std::string function;  // mangled
  std::vector<std::uint32_t> offsets;
  std::vector<std::string> instructions;  // one for each offset
};

inline constexpr const char* kWhatCounters = "counters";
inline constexpr const char* kWhatSource = "source";
inline constexpr const char* kWhatMetrics = "metrics";
inline constexpr const char* kWhatStalls = "stalls";
inline constexpr const char* kWhatFurther = "further-counters";  // see further_counters.h
// What a launch lacks if it is not replayed at all.
inline constexpr std::array kWhatsOfReplay = {kWhatCounters, kWhatSource, kWhatStalls};

// Why something is not measured yet. A later Skip, or a measurement, of that key replaces it. With
// key.kernel 0 it covers every kernel of the part that has no Skip of its own.
struct Skip {
  LaunchKey key;
  std::string what;
  std::string code;    // stable, for scripts: "budget", "counters-denied", ...
  std::string reason;  // plain words, with the way out where there is one
};

struct SourceFile {
  StringId path = 0;
  std::string text;
  std::string problem;  // why there is no text, or why it may not be what was compiled
  // Unless 0, `text` has only some lines, each at its number, and the others are empty. Excerpts
  // with one path and one value here add up.
  std::uint64_t excerpt_of = 0;
};

// Records that existed and are not in the trace. Counts add up.
struct Loss {
  std::uint64_t records = 0;  // 0 when the number is unknown
  std::string reason;
};

// Something that the user must be told about the run as a whole.
struct Notice {
  std::string code;
  std::string message;
};

// Ends a packed trace, so that a missing part or tail can be noticed.
struct PackIndex {
  std::uint64_t chunks = 0;  // before this one
};

}  // namespace gprof::format
