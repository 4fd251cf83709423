// What one writer put in a trace, gathered for merging. For the loader only.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analyzer/load/parts/nvtx.h"
#include "analyzer/model/numbering.h"
#include "analyzer/model/trace.h"
#include "collector/format/payload.h"

namespace gprof::analyzer {

// Stands for the context and device of a kernel whose shape was lost.
inline constexpr std::uint32_t kLostId = UINT32_MAX;

// Of a host, a process, a GPU or a source file. No system allows a longer one.
inline constexpr std::size_t kLongestSystemName = 4096;

// Larger than any GPU's memory, and small enough that sums can't wrap.
inline constexpr std::uint64_t kLargestAllocation = std::uint64_t{1} << 42;

bool is_device_allocation(const format::AllocationRecord& record);

// Events already have their final form, but for three things: times count from the Unix epoch,
// indices are into this part's tables, and `call` holds a correlation id.
struct Part {
  // `texts` is shared by all parts.
  void add(const format::Payload& payload, Numbering<std::string>& texts);

  // Provisional records stay only where the real one never came.
  void drop_replaced_records();
  // Invalidates and counts the times that can't be true, and sets `life`.
  void judge_times();
  [[nodiscard]] bool plausible(std::uint64_t time) const;

  // Moves every event onto an axis that starts at `origin`.
  void shift_times(Time origin);

  // The position of a string among the shared texts; 0 if it never arrived.
  [[nodiscard]] Index text(format::StringId string) const;

  [[nodiscard]] bool is_watched() const {
    return !windows.empty() || (process && process->watched);
  }

  // A launcher's part can hold notices, losses and source files too.
  [[nodiscard]] bool is_process() const {
    return process || (!run && !run_end && (process_end || !ops.empty() || !calls.empty()));
  }

  format::PartId id = 0;
  std::optional<format::HostInfo> host;
  std::optional<format::RunInfo> run;
  std::optional<format::RunEnd> run_end;
  std::optional<format::ProcessInfo> process;
  std::optional<format::ProcessEnd> process_end;
  std::map<std::uint32_t, format::DeviceInfo> devices;    // by ordinal
  std::map<std::uint32_t, format::ContextInfo> contexts;  // by id
  std::map<std::uint32_t, std::string> thread_names;
  std::vector<format::CaptureSwitch> switches;
  std::vector<format::WindowInfo> windows;  // the times of these two stay as stored
  std::vector<format::GpuAtRest> rests;
  std::vector<format::CounterMeasurement> counter_measurements;
  std::vector<format::SourceMeasurement> source_measurements;
  std::map<std::uint32_t, std::vector<format::InstructionRecord>> instructions;  // by measurement
  std::map<std::uint32_t, std::vector<format::WarpAccessRecord>> accesses;       // by measurement
  std::map<std::uint32_t, std::vector<format::BlockRecord>> blocks;              // by measurement
  std::vector<format::StallMeasurement> stall_measurements;
  std::map<std::uint32_t, std::vector<format::StallRecord>> stalls;  // by measurement
  std::vector<format::Disassembly> disassemblies;
  std::vector<format::TracingCost> tracing_costs;
  std::vector<format::KernelFault> faults;
  std::optional<std::uint64_t> replay_time;
  std::vector<format::Skip> skips;
  std::vector<format::SourceFile> source_files;
  std::vector<format::Loss> losses;
  std::vector<format::Notice> notices;

  std::unordered_map<format::StringId, Index> strings;
  std::unordered_map<format::StringId, Index> labels;        // those that NVTX uses, redacted
  std::unordered_map<std::uint32_t, Index> shape_positions;  // by id
  std::vector<format::LaunchShape> shapes;
  Index lost_shape = kNone;
  Numbering<std::uint64_t> used_contexts;  // id and device
  Numbering<std::uint64_t> streams;        // position in used_contexts, and id
  Numbering<std::uint32_t> threads;
  Numbering<std::uint64_t> graph_nodes;  // graph and node

  std::vector<GpuOp> ops;
  std::vector<std::size_t> provisional;  // positions in `ops`
  std::vector<Transfer> transfers;
  std::vector<ApiCall> calls;
  std::vector<Sync> syncs;
  std::vector<format::AllocationRecord> allocations;
  std::vector<UnifiedMemoryEvent> unified_memory;
  std::vector<Overhead> overheads;
  std::vector<format::FrameRecord> frames;
  std::vector<format::StackRecord> stacks;
  std::vector<format::SymbolRecord> symbols;
  std::vector<format::NodeStackRecord> node_stacks;
  std::vector<format::OriginRecord> origins;
  std::vector<format::SampleRecord> samples;
  std::vector<format::PoolRecord> pool_events;
  std::vector<format::CollectiveRecord> collectives;
  std::vector<format::GpuStateRecord> gpu_states;
  std::vector<format::LiveSampleRecord> live_samples;
  RangePairer nvtx;

  Span life;
  std::uint64_t invalid_times = 0;
};

}  // namespace gprof::analyzer
