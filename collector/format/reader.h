// Reads a trace, however its run ended: TRACE itself, then whatever is under TRACE.parts.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "collector/format/allowance.h"
#include "collector/format/error.h"
#include "collector/format/payload.h"
#include "collector/format/trace_header.h"

namespace gprof::format {

// What is missing from the files. A part that merely lacks its RunEnd or ProcessEnd is not counted:
// the caller sees that for itself.
struct Damage {
  std::vector<std::string> files;  // what is wrong with whole ones
  bool cut_short = false;
  std::uint64_t skipped_bytes = 0;
  std::uint64_t missing_chunks = 0;
  std::uint64_t malformed_chunks = 0;
  std::string first_malformation;

  void add(const Damage& more);
  [[nodiscard]] std::vector<std::string> in_words() const;
};

struct ChunkPlace {
  std::uint32_t file = 0;  // 0 for the trace, else counting its part files from 1
  std::uint64_t offset = 0;
  PartId part = 0;
  std::uint64_t stored_bytes = 0;
};

using PayloadSink = std::function<void(PartId, Payload&&)>;

struct ReadResult {
  TraceHeader header;
  Damage damage;
};

struct ReadOptions {
  // Called after each chunk with the share read, 0 to 1. It may throw to cancel.
  std::function<void(double)> progress;
  // If set, chunks of other kinds (indices into Payload) are not even decompressed.
  std::function<bool(std::size_t)> wants_kind;
  std::function<bool(PartId)> wants_part;  // likewise
  std::function<void(const Chunk&, const File&, ChunkPlace)>
      on_chunk;  // each of a part, wanted or not
};

// Each part's payloads arrive in the order written. Ids in them are unchecked, and after damage
// may name strings or shapes that never arrive. Holds one chunk in memory at a time.
// Throws TraceError only if TRACE can't be opened or its header is unreadable, or as LimitError.
ReadResult read_trace(const std::filesystem::path& trace, const PayloadSink& on_payload,
                      const ReadOptions& options = {});

// Calls `visit(part, content)` with each payload of these kinds, and decompresses no other.
template <class... Kinds, class Visit>
TraceHeader read_only(const std::filesystem::path& trace, const Visit& visit,
                      ReadOptions options = {}) {
  options.wants_kind = [](std::size_t kind) { return ((kind == Payload(Kinds{}).index()) || ...); };
  const auto on_payload = [&](PartId part, Payload&& payload) {
    ((std::holds_alternative<Kinds>(payload) ? visit(part, std::get<Kinds>(payload)) : void()),
     ...);
  };
  return read_trace(trace, on_payload, options).header;
}

// One part's file by itself. Damage is passed over. Throws TraceError.
void read_part(const File& file, const PayloadSink& on_payload, const ReadOptions& options = {});

// Nothing if its kind is unknown, or if it is malformed, which `damage` then counts.
std::optional<Payload> decode_chunk(const Chunk& chunk, Allowance& allowance, Damage& damage);

// Opens a file of TRACE.parts, or leaves `file` empty and says why in `damage`.
void open_part(std::filesystem::path path, std::optional<File>& file, Damage& damage);

}  // namespace gprof::format
