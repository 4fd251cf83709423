// What happened in a run. These are the numerous things, so they are small and hold no pointers.
#pragma once

#include <cstdint>

#include "analyzer/model/span.h"
#include "collector/format/records.h"

namespace gprof::analyzer {

// A position in one of Trace's tables. The loader has checked every one.
using Index = std::uint32_t;
inline constexpr Index kNone = UINT32_MAX;

// What an importer writes in a record where its file doesn't say.
inline constexpr std::uint32_t kUnknownId = UINT32_MAX;  // of a stream or a thread
inline constexpr std::uint64_t kUnknownBytes = UINT64_MAX;

enum class OpKind : std::uint32_t { kKernel, kCopy, kMemset };

inline constexpr int kStreamBits = 28;

// One piece of GPU work.
struct GpuOp {
  Span span;
  Index detail = 0;          // in Trace::configs for a kernel, else in Trace::transfers
  Index call = kNone;        // the call that launched it or its graph, if that was recorded
  Index graph_node = kNone;  // kNone outside graphs
  Index stream : kStreamBits = 0;
  OpKind kind : 2 = OpKind::kKernel;
  bool instrumented : 1 = false;  // slowed by measuring: the span places it but is not its duration
  bool estimated : 1 = false;     // its graph was timed whole, and the span is its part of that

  [[nodiscard]] bool has_true_duration() const { return !instrumented && !estimated; }
  // A node in a launch that was unlike the timed ones has a place, but not even an estimate.
  [[nodiscard]] bool has_duration() const {
    return span.valid() && (!estimated || span.end > span.start);
  }
};
static_assert(sizeof(GpuOp) == 32);

// Finds a GpuOp again, whichever processes' events are loaded.
struct OpPlace {
  Index stream = kNone;
  Time start = kNoTime;
};

// The details of one copy or memset.
struct Transfer {
  std::uint64_t bytes = 0;
  std::uint16_t source_device = 0;  // these two are ordinals, for a peer copy
  std::uint16_t destination_device = 0;
  format::CopyKind kind = format::CopyKind::kUnknown;
  format::MemoryKind source = format::MemoryKind::kUnknown;
  format::MemoryKind destination = format::MemoryKind::kUnknown;
  bool async : 1 = false;
  bool has_bytes : 1 = true;  // else `bytes` is 0
};

struct GraphNode {
  std::uint32_t graph = 0;
  std::uint32_t node = 0;
  Index frame = kNone;  // in Trace::frames: where it was captured or added
};

struct ApiCall {
  Span span;  // Trace::own_time takes the profiler's pauses out of it
  std::uint32_t correlation = 0;
  Index name = 0;  // in Trace::texts
  Index thread = 0;
  std::uint32_t result = 0;  // a CUresult
};
static_assert(sizeof(ApiCall) == 32);

struct Sync {
  Span span;
  Index call = kNone;
  format::SyncKind kind = format::SyncKind::kUnknown;
  std::uint32_t stream_id = format::SyncRecord::kNoStream;
};

// What a launch of a communication kernel was asked to do. See format::CollectiveRecord.
struct CollectiveCall {
  std::uint64_t communicator = 0;
  std::uint64_t bytes = 0;
  std::uint64_t sequence = 0;
  Index call = kNone;
  std::uint32_t ranks = 0;
  format::CollectiveKind kind = format::CollectiveKind::kUnknown;
  bool bytes_of_one_rank = false;  // only while the number of ranks is unknown
};

// An NVTX range or mark.
struct Range {
  Span span;
  Index text = 0;  // these two are in Trace::texts
  Index domain = 0;
  Index thread = 0;            // where it began
  Index longest_lived = 0;     // for Trace::range_of; see index_ranges()
  std::uint32_t colour = 0;    // ARGB; 0 for none
  std::uint32_t category = 0;  // 0 for none
  std::uint64_t payload = 0;   // its bits
  format::NumberKind payload_kind = format::NumberKind::kNone;
  Index category_name = 0;  // in Trace::texts
  bool is_mark = false;
  bool unclosed = false;  // it is taken to last until its process ends
};

struct UnifiedMemoryEvent {
  Span span;
  std::uint64_t address = 0;
  std::uint64_t amount = 0;  // bytes for a migration, a count for faults
  format::UnifiedMemoryKind kind = format::UnifiedMemoryKind::kUnknown;
  Index process = 0;
};

// Host time that is not the program's own: the profiler's pauses, and loading code.
struct Overhead {
  Span span;
  format::OverheadKind kind = format::OverheadKind::kUnknown;
  Index thread = 0;
  Index call = kNone;
  Index kernel_name = 0;  // in Trace::texts; mangled

  [[nodiscard]] bool is_pause() const { return kind == format::OverheadKind::kMeasuring; }
  [[nodiscard]] bool is_profilers() const {
    return is_pause() || kind == format::OverheadKind::kTracing;
  }
  [[nodiscard]] bool is_loading() const {
    return kind == format::OverheadKind::kModuleLoad ||
           kind == format::OverheadKind::kFunctionLoad || kind == format::OverheadKind::kJitCompile;
  }
};

// From `time` on, this much is allocated.
struct MemoryLevel {
  Time time = 0;
  std::int64_t bytes = 0;
};

}  // namespace gprof::analyzer
