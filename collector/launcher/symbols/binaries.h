// The binaries that a run's native frames lie in.
#pragma once

#include <map>
#include <span>
#include <string>

#include "collector/launcher/symbols/recorded_stacks.h"
#include "collector/launcher/symbols/symbolizer.h"

namespace gprof::launcher {

// Times are in nanoseconds since the epoch.
struct FileState {
  bool is_there = false;
  std::uint64_t modified = 0;
  std::uint64_t replaced = 0;

  [[nodiscard]] bool is_as_at(std::uint64_t time) const { return is_there && replaced <= time; }
};

FileState examine_file(const std::string& path);

struct NamedBinary {
  FileState file;
  SymbolsByAddress symbols;
};

using NamedBinaries = std::map<std::string, NamedBinary>;  // by path

// Reads each binary once, for all parts.
NamedBinaries name_addresses(const std::map<format::PartId, RecordedStacks>& parts);

// What a SymbolRecord has as the address of this frame.
inline std::uint64_t address_of(const format::FrameRecord& frame) {
  return frame.kind == format::FrameKind::kPython ? frame.line : frame.address;
}

// Whether the file that we have read is the one that the part's process had at that path.
inline bool is_what_ran(const NamedBinary& binary, const std::string& path,
                        const RecordedStacks& part) {
  return binary.file.is_as_at(part.start) && part.shares(path);
}

// None unless its binary is what ran.
std::span<const Symbol> symbols_of(const format::FrameRecord& frame, const RecordedStacks& part,
                                   const NamedBinaries& binaries);

}  // namespace gprof::launcher
