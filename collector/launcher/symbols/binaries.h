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

// None if its binary has changed since `start`, when the process loaded the collector.
std::span<const Symbol> symbols_of(const format::FrameRecord& frame, const std::string& path,
                                   const NamedBinaries& binaries, std::uint64_t start);

}  // namespace gprof::launcher
