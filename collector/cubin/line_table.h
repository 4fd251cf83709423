// Maps a module's instructions to source lines, from its DWARF line program.
//
// CUPTI's own lookup gives only the innermost line, which for __ldg() or atomicAdd() is in a
// toolkit header, and it does not tell what size a file had when it was compiled.
#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace gprof::cubin {

struct CompiledFile {
  std::string path;
  std::uint64_t bytes = 0;     // 0 if the compiler did not say
  std::uint64_t modified = 0;  // in seconds since the epoch; likewise
};

struct SourceLine {
  const CompiledFile* file = nullptr;  // lives as long as its table
  std::uint32_t line = 0;
  const SourceLine* inlined_at = nullptr;  // likewise; the next call outward that is no library's

  // NOLINTNEXTLINE(modernize-use-nullptr): the compiler itself compares its result with 0
  auto operator<=>(const SourceLine&) const = default;
};

class LineTable {
 public:
  // Empty for a module without line information; partial if that is malformed.
  explicit LineTable(std::string_view cubin);
  LineTable(const LineTable&) = delete;
  LineTable& operator=(const LineTable&) = delete;

  // The innermost line that is not in a library's file, or else the innermost of all.
  [[nodiscard]] std::optional<SourceLine> find(std::string_view function,
                                               std::uint64_t offset) const;

 private:
  class Parser;

  std::deque<CompiledFile> files_;
  std::set<SourceLine> calls_;
  std::map<std::string, std::map<std::uint64_t, SourceLine>, std::less<>> functions_;
};

}  // namespace gprof::cubin
