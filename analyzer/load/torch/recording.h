// What is kept of a file's events. They come in no order, and the base of their times may follow
// them, so nothing can be written before the file ends.
#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/load/records/process_records.h"
#include "analyzer/load/torch/collectives.h"
#include "analyzer/load/torch/fields.h"
#include "analyzer/model/numbering.h"

namespace gprof::analyzer::torch {

// Times here are the file's nanoseconds plus kTimeBias, so that 0 can mean no time.
inline constexpr std::uint64_t kTimeBias = 1'000'000'000;

// Something that a thread of the host did.
struct HostSpan {
  enum class Kind : std::uint8_t {
    kAnnotation,
    kOperator,
    kPythonCall,
    kWholeStack,  // before PyTorch 1.12, each operator has its stack as one text
    kOverhead,    // it has no thread
  };

  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint32_t thread = 0;
  Index name = 0;  // in Recording::names
  Kind kind = Kind::kAnnotation;
};

struct ThreadMoment {
  std::uint32_t thread = 0;
  std::uint64_t time = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads this
  auto operator<=>(const ThreadMoment&) const = default;
};

// The starts of a forward operator, and of the backward one that takes its gradient.
struct GradientLink {
  ThreadMoment forward;
  ThreadMoment backward;
};

struct Recording {
  explicit Recording(ProcessRecords& output) : records(output) {}

  void add_event(const Fields& event);
  Index name_position(std::string_view name);

  ProcessRecords& records;  // has the names of kernels and calls, and the shapes
  bool recognised = false;  // it has an event that only torch.profiler writes
  bool has_counter_ranges = false;

  Numbering<std::string> names;  // all others, of which only some will be written
  std::uint64_t name_bytes = 0;
  std::string key;  // spares an allocation for each look-up

  std::vector<HostSpan> spans;
  std::vector<format::ApiRecord> calls;
  std::set<format::StringId> async_calls;  // their names
  std::deque<format::KernelRecord> kernels;
  std::deque<format::CopyRecord> copies;
  std::deque<format::MemsetRecord> memsets;
  std::deque<format::SyncRecord> syncs;
  std::vector<format::AllocationRecord> reserved;  // all that PyTorch's allocator holds of a GPU
  std::deque<format::PoolRecord> tensors;          // until write_stacks(), `frame` holds the thread
  std::deque<format::SampleRecord> samples;        // it makes these
  std::map<std::uint64_t, GradientLink> gradients;
  Collectives collectives;

  std::set<std::uint32_t> devices;    // that had work
  std::set<std::uint32_t> host_pids;  // that had operators or calls
  std::map<std::uint32_t, Index> process_names;
  std::map<std::uint64_t, Index> thread_names;  // by pid and thread
};

}  // namespace gprof::analyzer::torch
