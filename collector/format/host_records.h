// The records about the host: who asked for the GPU's work, and what its threads did meanwhile.
// The rules of records.h hold for them too.
#pragma once

#include <cstdint>

#include "collector/format/records.h"

namespace gprof::format {

// Opens a part that gprof-collect wrote about a process, from outside. Its string and frame ids are
// its own. A process may have several.
struct HostInfo {
  std::uint64_t process = 0;  // the id of its part
  std::uint64_t window = 0;   // unless 0, the part of the one window that it is about
};

// One function in the tree of a process's call stacks. It comes after its caller.
struct FrameRecord {
  std::uint32_t id = 0;      // never 0
  std::uint32_t caller = 0;  // 0 for an outermost one
  StringId function = 0;
  StringId file = 0;       // of source or, where that is unknown, of the binary
  std::uint32_t line = 0;  // 0 if unknown
  FrameKind kind = FrameKind::kUnknown;
  std::uint8_t flags = 0;
  std::uint16_t reserved = 0;
  // Of native code that a SymbolRecord has yet to name: within the calling instruction, and as the
  // binary's own headers count.
  std::uint64_t address = 0;
};

// What one address in a binary is. Inlined code has several in a row, the outermost first.
struct SymbolRecord {
  std::uint64_t address = 0;
  StringId binary = 0;
  StringId function = 0;   // mangled
  StringId file = 0;       // 0 without line information
  std::uint32_t line = 0;  // likewise
};

// Where the calls with this correlation id were made.
struct StackRecord {
  std::uint32_t correlation = 0;
  std::uint32_t frame = 0;  // the innermost
  std::uint64_t reserved = 0;
};

// Where a graph's node was captured, added or last set. The ids are those of its KernelRecord or
// CopyRecord.
struct NodeStackRecord {
  std::uint32_t graph = 0;
  std::uint32_t graph_node = 0;
  std::uint32_t frame = 0;       // 0 if unknown
  std::uint32_t changed_by = 0;  // the correlation id of a call; it holds for launches after that
};

// Where the device code of a LaunchShape came from.
struct OriginRecord {
  std::uint32_t shape = 0;
  StringId binary = 0;  // that held the code, or that made or loaded it
  CodeOrigin origin = CodeOrigin::kUnknown;
  std::uint32_t reserved = 0;
};

// A thread was found like this by every sample from `start` to `end`.
struct SampleRecord {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint32_t thread = 0;
  std::uint32_t child = 0;  // the pid of the thread's process, if that is a child without CUDA
  std::uint32_t frame = 0;  // the innermost; 0 if its stack could not be read
  HostState state = HostState::kUnknown;
  std::uint8_t flags = 0;
  std::uint16_t reserved = 0;
};

enum class PoolEvent : std::uint8_t {
  kAllocate,
  kRelease,
  kRefuse,
  kLastLaunch,  // all blocks that were held at the launch before this time are stored
};

// A block of a framework's own allocator. Only blocks that live long are stored, and all that are
// held at a refusal or at the last launch. So an allocation may come after records that it
// precedes.
struct PoolRecord {
  std::uint64_t time = 0;
  std::uint64_t address = 0;  // for kRefuse, the bytes that the allocator had reserved, or 0
  std::uint64_t bytes = 0;
  std::uint32_t frame = 0;  // 0 for kRelease
  std::uint16_t device = 0;
  PoolEvent event = PoolEvent::kAllocate;
  std::uint8_t reserved = 0;
};

}  // namespace gprof::format
