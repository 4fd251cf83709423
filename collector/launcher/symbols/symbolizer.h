// Names addresses in a binary, with libdw.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace gprof::launcher {

struct Symbol {
  std::string function;   // mangled, where it has such a name
  std::string bare_name;  // these three need debug information
  std::string file;
  std::uint32_t line = 0;
};

// For each address, as the binary's headers count: its function, then those inlined there.
using SymbolsByAddress = std::map<std::uint64_t, std::vector<Symbol>>;

// Fills in the addresses that it can, with one pass over the binary's tables. `with_lines` reads
// its debug information too, which may be in a separate file on this machine, and gives the entry
// points of libraries that were linked in their archive's name as their file.
void look_up(const std::string& binary, bool with_lines, SymbolsByAddress& addresses);

}  // namespace gprof::launcher
