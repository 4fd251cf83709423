// All that it takes to run a launch again in another process.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "collector/format/metadata.h"
#include "collector/store/landmarks.h"

namespace gprof::store {

using Bytes = std::vector<std::byte>;

// The driver's own structures travel as their bytes.
template <class T>
Bytes bytes_of(const T& value) {
  const auto* first = reinterpret_cast<const std::byte*>(&value);
  return {first, first + sizeof value};
}

template <class T>
T value_of(const Bytes& bytes) {
  T value{};
  if (bytes.size() == sizeof value) std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

// Bytes in the store. Memory is cut into pieces of at most this size.
inline constexpr std::uint64_t kPieceBytes = 1 << 20;

struct Blob {
  static constexpr std::uint32_t kZeros = UINT32_MAX;  // such a blob is in no shard

  std::uint64_t offset = 0;
  std::uint32_t bytes = 0;
  std::uint32_t shard = kZeros;
};

struct Piece {
  std::uint64_t at = 0;
  Blob blob;
};

struct Contents {
  std::uint64_t bytes = 0;
  std::vector<Piece> pieces;  // in order
  bool whole = false;         // else the pieces are samples, one from each place that is pointed to
};

// One allocation. The replay puts it at the same address.
struct Region {
  std::uint64_t address = 0;
  bool on_host = false;
  bool managed = false;
  Contents contents;
};

struct Variable {
  std::uint64_t module = 0;
  std::string name;
  Contents contents;
};

// Its rows lie one after the other in `contents`, and no piece crosses from one slice to the next.
struct ArrayLevel {
  std::uint64_t row_bytes = 0;
  std::uint64_t rows = 0;  // in each slice
  Contents contents;
};

struct Array {
  std::uint64_t handle = 0;
  bool mipmapped = false;
  Bytes descriptor;
  std::vector<ArrayLevel> levels;
};

struct Texture {
  std::uint64_t handle = 0;
  Bytes resource;
  Bytes sampler;  // empty for a surface
  Bytes view;     // may be empty
};

struct Launch {
  std::string kernel;  // mangled
  std::uint64_t module = 0;
  Blob cubin;
  format::LaunchKey key;  // with no kernel
  format::Dim3 cluster{};
  bool cooperative = false;
  bool may_wait = false;
  bool reads_clock = false;
  bool calls_functions = false;  // that were compiled separately
  Bytes arguments;
  bool polls = false;  // for others, as `may_wait` says, or for its own blocks
  bool launches_work = false;
};

// A graph's node. Any but a kernel has no name in `launch`.
struct Step {
  Launch launch;
  Bytes copy;
  Bytes memset;
};

struct Capture {
  format::PartId process = 0;
  std::uint32_t id = 0;           // within the process
  std::uint32_t correlation = 0;  // of the call that launched it
  std::string gpu;                // its UUID
  std::uint64_t stack_bytes = 0;  // the context's limits
  std::uint64_t heap_bytes = 0;
  bool is_graph = false;
  // Its memory was taken at another moment, or the graph has nodes that can't be run again.
  bool inexact = false;
  bool incomplete = false;  // it may reach memory of which it has no region
  std::vector<Step> steps;  // in an order in which they can run
  std::vector<Region> regions;
  std::vector<Variable> variables;
  std::vector<Array> arrays;
  std::vector<Texture> textures;
};

// `capture` may be const or not.
template <class AnyCapture, class Visit>
void for_each_contents(AnyCapture& capture, const Visit& visit) {
  for (auto& region : capture.regions) visit(region.contents);
  for (auto& variable : capture.variables) visit(variable.contents);
  for (auto& array : capture.arrays) {
    for (auto& level : array.levels) visit(level.contents);
  }
}

inline bool is_whole(const Capture& capture) {
  bool whole = !capture.incomplete;
  for_each_contents(capture, [&](const Contents& contents) { whole = whole && contents.whole; });
  return whole;
}

inline bool has_unsampled_memory(const Capture& capture) {
  bool any = false;
  for_each_contents(capture, [&](const Contents& contents) {
    any = any || (!contents.whole && contents.pieces.empty());
  });
  return any;
}

// A process that may capture.
struct Process {
  format::PartId part = 0;
  std::string cupti;                       // the library that it traces with
  std::vector<std::string> gpu_variables;  // NAME=VALUE, for those that choose its GPUs
  Landmarks landmarks{};
  int pid = 0;
  std::uint64_t program_time = 0;  // when its executable was written, in ns since the epoch
};

}  // namespace gprof::store
