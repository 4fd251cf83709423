// Names the pattern in which a warp's lanes reach memory.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "analyzer/stats/source_counts.h"

namespace gprof::analyzer {

using WarpAccess = format::WarpAccessRecord;

enum class PatternKind : std::uint8_t {
  kBroadcast,
  kContiguous,
  kMisaligned,
  kStride,
  kStructField,
  kColumn,
  kScattered,
};

std::string_view name_of(PatternKind kind);

struct Pattern {
  // A copy, since a job's trace is replaced when other ranks' events are loaded.
  std::shared_ptr<const WarpAccess> example;
  PatternKind kind = PatternKind::kScattered;
  std::optional<std::int64_t> stride_bytes;  // from one lane to the next, if that is regular
  bool varies = false;                       // other wasteful warps of that line have other strides
};

inline bool is_shared(const WarpAccess& access) {
  return access.kind >= format::AccessKind::kSharedLoad;
}

// Whether a source line has `a[i].field`, and `a[i][j]`.
bool names_a_member(std::string_view line);
bool indexes_twice(std::string_view line);

// `block_width` is blockDim.x, and `line` the source line if it is known. A struct and a column
// look alike in memory, so the stride's size and that text tell them apart.
Pattern pattern_of(const WarpAccess& access, std::uint32_t block_width, std::string_view line);

// Of the instruction at `location`. Nothing if its addresses were not seen.
std::optional<Pattern> pattern_at(const Trace& trace, const SourceSample& sample,
                                  const Location& location, bool shared);

// Of that line's most wasteful instruction, or else its busiest.
std::optional<Pattern> pattern_of_line(const Trace& trace, const SourceSample& sample, Index source,
                                       std::uint32_t line);

}  // namespace gprof::analyzer
