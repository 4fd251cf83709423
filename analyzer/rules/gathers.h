// Tells the gather in `val[j] * x[col[j]]` from the loads beside it. A trace has no addresses, so
// this goes by the source line's text and by the loads' counts.
#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

// The array accesses on one side of an assignment.
struct Subscripts {
  std::size_t all = 0;
  std::size_t indirect = 0;  // those whose whole index is another of them
  std::size_t members = 0;   // those that go on to a field, as in a[i].x
};

struct LineSubscripts {
  Subscripts written;
  Subscripts read;
};

LineSubscripts subscripts_of(std::string_view line);

using Gathers = std::set<const format::InstructionRecord*>;

// Leaves out a line whose loads don't match its text, as when the compiler kept one in a register.
Gathers find_gathers(const SourceSample& sample, const std::vector<Source>& sources);

}  // namespace gprof::analyzer
