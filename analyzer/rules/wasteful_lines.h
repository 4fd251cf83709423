// What the memory rules share: summing by source line, and the thresholds.
#pragma once

#include <vector>

#include "analyzer/rules/finding.h"
#include "analyzer/rules/gathers.h"

namespace gprof::analyzer {

// Instructions with the same key are reported together: those of one line or, without line
// information, of one function. Else an unrolled loop would fall into parts too small to report.
std::pair<Index, std::uint32_t> line_key(const format::InstructionRecord& instruction);

struct WastefulLine {
  Finding finding;  // all that a rule fills in, but for the texts and the gain
  Traffic traffic;
};

// `kernel_total` is the kernel's count of sectors or of wavefronts. The instructions in `gathers`
// are judged apart from the rest of their line.
std::vector<WastefulLine> wasteful_lines(const SourceSample& sample, Access access,
                                         std::uint64_t kernel_total, const Gathers& gathers = {});

// "This line" or, without line information, "This code".
std::string_view subject_of(const Location& location);

}  // namespace gprof::analyzer
