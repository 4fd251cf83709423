// Some processes of a run, or all, on one time axis. It holds facts and judges none.
// Strings from the program are raw bytes, for safe_text() to show; labels are safe already.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/coverage.h"
#include "analyzer/model/events.h"
#include "analyzer/model/host_events.h"
#include "analyzer/model/stated.h"
#include "collector/format/gpu_state.h"
#include "collector/format/live_samples.h"
#include "collector/format/metadata.h"
#include "collector/format/window_records.h"

namespace gprof::analyzer {

inline constexpr std::uint32_t kWarpSize = 32;

struct Launcher {
  format::RunInfo info;
  std::optional<format::RunEnd> end;
};

// What the collector can measure about a launch.
enum class Measure : std::uint8_t { kCounters, kSource, kMetrics, kStalls, kFurther };
inline constexpr std::array kMeasureNames = {format::kWhatCounters, format::kWhatSource,
                                             format::kWhatMetrics, format::kWhatStalls,
                                             format::kWhatFurther};

// For each Measure, why it was not taken: a position in Trace::skips.
using SkipsByMeasure = std::array<Index, kMeasureNames.size()>;
inline constexpr SkipsByMeasure kNoSkips = {kNone, kNone, kNone, kNone, kNone};

struct Process {
  format::ProcessInfo info;
  std::string label;
  Span life;
  bool finished = false;
  bool has_device = false;
  std::optional<SpanSet> captured;  // only if recording was switched on or off
  SkipsByMeasure skips = kNoSkips;  // for its kernels that have none of their own
  bool polled = false;              // with success, after its last launch
  bool has_stacks = false;
  bool has_samples = false;
  std::optional<Time> all_blocks_at;  // a pool's blocks are all on record for the launch before it
  bool is_watched = false;            // `captured` has its windows
};

// A GPU's readings that lie further apart say nothing of the time between.
inline constexpr Time kLongestHoldOfAReading = 500'000'000;

struct Gpu {
  format::DeviceInfo info;  // all zeros, but for the ordinal, if its description was lost
  std::string host;
  std::string label;
  std::vector<MemoryLevel> memory;  // device memory that the traced processes hold, by time
  std::vector<format::GpuStateRecord> states;  // by time, which is on the trace's axis
  // Live counters, likewise. No two samples of one list overlap.
  std::vector<format::LiveSampleRecord> use;     // NVML's, each of some 100 ms
  std::vector<format::LiveSampleRecord> bursts;  // each of some 2 us
};

struct Context {
  Index process = 0;
  Index gpu = 0;
  std::uint32_t id = 0;
  std::uint32_t device_ordinal = 0;  // as its process numbers the GPU
};

struct Stream {
  Index context = 0;
  std::uint32_t id = 0;  // may be kUnknownId
  bool is_default = false;
};

struct Thread {
  Index process = 0;
  std::uint32_t id = 0;  // may be kUnknownId
  std::string name;
  SpanSet pauses;
  std::uint32_t child = 0;  // unless 0, it is of that child process, such as a data loader's worker
};

struct Kernel {
  std::string mangled_name;  // empty if it was lost, or the file has it demangled
  std::string name;          // demangled where that is possible
  std::string label;         // short, and distinct within the trace
  format::CodeOrigin origin = format::CodeOrigin::kUnknown;
  std::string binary;     // where its code came from; empty if unknown
  std::string operation;  // the operator behind most of its launches; empty if unknown
};

// The blocks of a grid, or the threads of a block. The product may not fit in 64 bits.
constexpr double volume(const format::Dim3& dims) {
  return 1.0 * dims[0] * dims[1] * dims[2];
}

// One kernel with one grid, block and dynamic shared memory size, on one model of GPU.
struct Shape {
  Index kernel = 0;
  format::Dim3 grid{};
  format::Dim3 block{};
  std::uint32_t dynamic_shared_bytes = 0;
};

// A shape as one context launched it, from one module.
struct LaunchConfig {
  Index shape = 0;
  Index process = 0;
  Index gpu = 0;
  bool known = true;           // false if its description was lost, or is only partial
  format::LaunchShape launch;  // the ids in it are the trace file's, not positions
  SkipsByMeasure skips = kNoSkips;
  std::optional<Time> tracing_cost;  // where tracing is known to make each launch longer

  // Whether the collector sorted its launches for capturing. That of format 1 measured in place.
  [[nodiscard]] bool is_classed() const { return launch.code != 0 || launch.arguments != 0; }
};

// Which launch a measurement was taken on.
struct MeasuredLaunch {
  Index config = 0;
  Time start = kNoTime;  // if that launch is in the trace
  // Its duration or, if it was measured in place, that of the nearest timed launch.
  std::optional<Time> duration;
  std::string method;
  // Without one, as in format 1, it stands for the launches nearest to it however unlike they are.
  std::optional<format::Replay> replay;

  void set_replay(const format::Replay& stored) {
    if (stored.memory.empty()) return;
    replay = stored;
    duration = static_cast<Time>(std::min<std::uint64_t>(stored.traced_ns, INT64_MAX));
  }
};

struct CounterSample {
  MeasuredLaunch launch;
  std::map<std::string, double> counters;
  std::map<std::string, double> metrics;
};

struct SourceSample {
  MeasuredLaunch launch;
  // By function, the kernel's own first, then by offset. Here `function` is a position in
  // Trace::texts, and `file` one in Trace::sources, or kNone. Empty if any was lost.
  std::vector<format::InstructionRecord> instructions;
  // Above 1, the counts are sums over that many nodes of a graph, and only their ratios mean
  // anything. Each shape among those nodes has a copy of the sample.
  std::uint32_t launches = 1;
  std::uint64_t module = 0;          // a checksum of its code
  std::uint64_t counted_blocks = 0;  // unless 0, the counts are scaled up from so many
  // These two come from the Sanitizer API, and `function` and `file` in them are as above.
  std::vector<format::WarpAccessRecord> accesses;  // an instruction's most typical comes first
  std::vector<format::BlockRecord> blocks;         // by offset
  std::vector<format::InlinedCall> calls;          // `file` is as above

  // If so, only barriers and memory accesses have records, and branches were not counted.
  [[nodiscard]] bool is_memory_only() const { return launch.method == format::kMethodAddresses; }
};

struct StallSample {
  MeasuredLaunch launch;
  // `function` and `reason` are positions in Trace::texts, and `file` one in Trace::sources, or
  // kNone. Each has samples.
  std::vector<format::StallRecord> stalls;
  bool damaged = false;  // some were lost, so none is kept
  std::uint64_t module = 0;
  std::uint64_t dropped_samples = 0;
};

struct Fault {
  std::string error;
  std::vector<Index> suspects;  // in Trace::kernels, in the order of their launches

  bool operator==(const Fault&) const = default;
};

struct Source {
  std::string path;
  std::string text;
  std::string problem;  // why there is no text, or why it may not be what was compiled
  // Unless 0, the lines that were not stored are empty. Excerpts with one value here add up.
  std::uint64_t excerpt_of = 0;
  bool is_stored = true;

  // Counting from 1. O(length of the text).
  [[nodiscard]] std::optional<std::string_view> line(std::uint32_t number) const;
};

struct Trace {
  std::filesystem::path path;  // absolute; of the file that it was loaded from
  std::uint64_t epoch_ns = 0;  // time 0, in nanoseconds since the Unix epoch
  Time duration = 0;
  std::optional<Span> chosen;  // the stretch that the user asked about, if not the whole run

  std::vector<Launcher> launchers;
  std::vector<Launcher> joined_launchers;  // of addresses runs that were added to this one
  std::vector<Process> processes;  // by rank, host and start; those that share a GPU come together
  std::vector<Gpu> gpus;
  std::vector<Context> contexts;  // those with GPU work
  std::vector<Stream> streams;
  std::vector<Thread> threads;
  std::vector<std::string> texts;  // the first is empty

  std::vector<Kernel> kernels;
  std::vector<Shape> shapes;
  std::vector<LaunchConfig> configs;
  std::vector<CounterSample> counter_samples;
  std::vector<SourceSample> source_samples;
  std::vector<StallSample> stall_samples;
  // By module and mangled function name.
  std::map<std::pair<std::uint64_t, std::string>, format::Disassembly> disassemblies;
  std::vector<format::Skip> skips;
  SkipsByMeasure run_skips = kNoSkips;  // for kernels whose process has none
  std::optional<Time> replay_time;      // of the launcher that took longest
  std::vector<Fault> faults;
  std::vector<Source> sources;

  std::vector<GpuOp> ops;   // by start, so those with invalid times come first
  std::vector<Time> waits;  // for waiting_of(); empty if all are 0
  std::vector<Transfer> transfers;
  std::vector<GraphNode> graph_nodes;
  std::vector<ApiCall> calls;  // by process, correlation id and start
  std::vector<Sync> syncs;     // by call
  std::vector<Range> ranges;   // by thread and start, outer before inner
  std::vector<UnifiedMemoryEvent> unified_memory;
  std::vector<Overhead> overheads;
  std::vector<Frame> frames;                     // each after its caller
  std::vector<Index> stacks;                     // for stack_of(); empty if no call has one
  std::vector<CollectiveCall> collective_calls;  // by call
  std::vector<HostSample> samples;           // by thread and start; those of a thread don't overlap
  std::vector<HeldBlock> held_blocks;        // by process and start
  std::vector<RefusedBlock> refused_blocks;  // likewise

  // Under --mode watch, each window of each process, and the parts of those that have events.
  std::vector<format::WindowSummary> windows;
  std::vector<format::PartId> whole_windows;  // sorted

  std::vector<format::Notice> notices;  // each once
  std::vector<std::string> losses;      // in plain words; none in a complete trace
  std::uint64_t invalid_times = 0;      // records whose times can't be true
  std::uint64_t unmatched_range_ends = 0;

  Coverage coverage;
  Stated stated;

  // An addresses run of format 1 by itself: it has launches in order, no times, and nothing else.
  [[nodiscard]] bool is_untimed() const {
    return !launchers.empty() && launchers.front().info.mode == format::kMethodAddresses &&
           (processes.empty() || processes.front().info.untimed);
  }
  [[nodiscard]] bool is_watched() const {
    return !launchers.empty() && launchers.front().info.mode == format::kModeWatch;
  }
  // Of a watched run, the window with the start may be gone.
  [[nodiscard]] bool has_start_up() const { return has_whole_run() && !is_watched(); }
  // The fault that may have come from this kernel, or null.
  [[nodiscard]] const Fault* fault_of(Index kernel) const;
  // Whether the program's own start, end and idle times are known.
  [[nodiscard]] bool has_whole_run() const { return coverage.whole_run && !is_untimed(); }

  [[nodiscard]] bool complete() const { return losses.empty(); }

  // False if the GPU work was only laid out, so that its starts and gaps mean nothing.
  [[nodiscard]] bool has_true_starts() const { return coverage.placement == Placement::kRecorded; }

  // Whether it is a summary, in which no single launch is known.
  [[nodiscard]] bool has_only_totals() const { return !coverage.single_launches; }
  // Null unless it was read from the old profiler's log.
  [[nodiscard]] const LogTable* old_log() const { return stated.log ? &*stated.log : nullptr; }

  // How many ranks the job had, as far as its launchers show; 0 if they don't.
  [[nodiscard]] std::size_t stated_ranks() const;
  // The program and its arguments; empty if they were not recorded.
  [[nodiscard]] std::string command() const;
  // From ApiCall::name.
  [[nodiscard]] std::string_view call_name(Index name) const {
    return name == 0 ? std::string_view("unknown") : texts[name];
  }

  // These take one of `ops` itself, and no copy of it.
  [[nodiscard]] const StatedRow* row_of(const GpuOp& op) const {
    return stated.rows.empty() ? nullptr : &stated.rows[&op - ops.data()];
  }
  // For how long a kernel that started early, by programmatic dependent launch, then waited for
  // the one before it.
  [[nodiscard]] Time waiting_of(const GpuOp& op) const {
    return waits.empty() ? 0 : waits[&op - ops.data()];
  }
  [[nodiscard]] Span work_of(const GpuOp& op) const {
    return {op.span.start + waiting_of(op), op.span.end};
  }
  // How many launches or copies it stands for: 1, but in a summary.
  [[nodiscard]] std::uint64_t count_of(const GpuOp& op) const {
    return stated.rows.empty() ? 1 : row_of(op)->count;
  }
  [[nodiscard]] std::optional<std::uint64_t> bytes_of(const GpuOp& op) const;
  [[nodiscard]] std::optional<std::uint32_t> stream_id_of(const GpuOp& op) const;
  [[nodiscard]] std::optional<std::uint32_t> correlation_of(const GpuOp& op) const;

  [[nodiscard]] KnownResources known_resources(Index config) const;
  // The theoretical one, where a file gives that and not what it follows from.
  [[nodiscard]] std::optional<double> stated_occupancy(Index config) const {
    return stated.configs.empty() ? std::nullopt : stated.configs[config].occupancy;
  }
  // Of one of CounterSample::metrics: kReal, unless the file states another.
  [[nodiscard]] MetricUnit unit_of(const std::string& metric) const;

  [[nodiscard]] const Context& context_of(const GpuOp& op) const {
    return contexts[streams[op.stream].context];
  }
  [[nodiscard]] Index shape_of(const GpuOp& launch) const { return configs[launch.detail].shape; }
  [[nodiscard]] Index kernel_index_of(const GpuOp& launch) const {
    return shapes[shape_of(launch)].kernel;
  }
  [[nodiscard]] const Kernel& kernel_of(const GpuOp& launch) const {
    return kernels[kernel_index_of(launch)];
  }

  // The duration of a span on a thread, less the time for which the profiler held that thread.
  [[nodiscard]] Time own_time(Span span, Index thread) const {
    return span.duration() - threads[thread].pauses.overlap(span);
  }
  [[nodiscard]] Time own_time(const ApiCall& call) const {
    return own_time(call.span, call.thread);
  }

  [[nodiscard]] OpPlace place_of(Index op) const {
    return op == kNone ? OpPlace{} : OpPlace{ops[op].stream, ops[op].span.start};
  }
  [[nodiscard]] Index process_of(OpPlace place) const {
    return contexts[streams[place.stream].context].process;
  }
  // A position in `ops`, or kNone if that work is not loaded. O(log n).
  [[nodiscard]] Index find(OpPlace place) const;

  // The innermost frame of one of `calls` itself, or kNone.
  [[nodiscard]] Index stack_of(const ApiCall& call) const {
    return stacks.empty() ? kNone : stacks[&call - calls.data()];
  }

  [[nodiscard]] bool is_whole_graph(const GpuOp& op) const {
    return op.graph_node != kNone &&
           graph_nodes[op.graph_node].node == format::KernelRecord::kWholeGraph;
  }

  // Who asked for this work: for a graph's node, whoever captured it, if that is known.
  [[nodiscard]] Index stack_of(const GpuOp& op) const {
    if (op.graph_node != kNone && graph_nodes[op.graph_node].frame != kNone)
      return graph_nodes[op.graph_node].frame;
    return op.call == kNone ? kNone : stack_of(calls[op.call]);
  }

  // The innermost NVTX range open on the thread when it made the call, or kNone. O(log n).
  [[nodiscard]] Index range_of(const ApiCall& call) const;
};

}  // namespace gprof::analyzer
