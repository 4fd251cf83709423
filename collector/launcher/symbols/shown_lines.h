// Finds the lines of the user's source that a report can show: the innermost one of each stack.
#pragma once

#include <map>
#include <set>
#include <string>

#include "collector/launcher/symbols/binaries.h"

namespace gprof::launcher {

struct ShownLines {
  struct File {
    std::set<std::uint32_t> lines;
    std::uint64_t built = 0;  // when its oldest binary was written; 0 for Python
  };

  std::map<std::string, File> files;  // by path
  // Of the user's binaries that ended a stack with no line in it, one for each cause.
  std::string without_lines;
  std::string changed;

  void add(const RecordedStacks& part, const NamedBinaries& binaries);
};

}  // namespace gprof::launcher
