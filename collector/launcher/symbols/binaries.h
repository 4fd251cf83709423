// The binaries that a run's native frames lie in.
#pragma once

#include <map>
#include <string>

#include "collector/launcher/symbols/recorded_stacks.h"
#include "collector/launcher/symbols/symbolizer.h"

namespace gprof::launcher {

struct NamedBinary {
  bool is_there = false;
  bool is_users = false;
  std::uint64_t modified = 0;  // these two are in nanoseconds since the epoch
  std::uint64_t replaced = 0;
  SymbolsByAddress symbols;

  // Whether it is the file that a process ran, which had loaded the collector by then.
  [[nodiscard]] bool is_as_at(std::uint64_t time) const { return is_there && replaced <= time; }
};

using NamedBinaries = std::map<std::string, NamedBinary>;  // by path

// Reads each binary once, for all parts.
NamedBinaries name_addresses(const std::map<format::PartId, RecordedStacks>& parts);

}  // namespace gprof::launcher
