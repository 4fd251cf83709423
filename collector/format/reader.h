// Reads a trace, however its run ended: TRACE itself, then whatever is under TRACE.parts.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "collector/format/error.h"
#include "collector/format/payload.h"
#include "collector/format/trace_header.h"

namespace gprof::format {

struct ReadResult {
  TraceHeader header;
  // What is missing from the files, in plain words. A part that merely lacks its RunEnd or
  // ProcessEnd is not listed: the caller sees that for itself.
  std::vector<std::string> damage;
};

struct ReadOptions {
  // Called after each chunk with the share read, 0 to 1. It may throw to cancel.
  std::function<void(double)> progress;
  // If set, chunks of other kinds (indices into Payload) are not even decompressed.
  std::function<bool(std::size_t)> wants_kind;
  std::function<bool(PartId)> wants_part;  // likewise
};

// Each part's payloads arrive in the order written. Ids in them are unchecked, and after damage
// may name strings or shapes that never arrive. Holds one chunk in memory at a time.
// Throws TraceError only if TRACE can't be opened or its header is unreadable, or as LimitError.
ReadResult read_trace(const std::filesystem::path& trace,
                      const std::function<void(PartId, Payload&&)>& on_payload,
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

// How many records of each kind (an index into Payload) a part has.
using RecordCounts = std::array<std::uint64_t, std::variant_size_v<Payload>>;

// From the chunks' headers alone, so it is quick, and only an estimate where there is damage.
// What can't be read is left out: read_trace reports it. Throws LimitError, so that
// the counts are fit to size tables by.
std::map<PartId, RecordCounts> count_records(const std::filesystem::path& trace);

}  // namespace gprof::format
