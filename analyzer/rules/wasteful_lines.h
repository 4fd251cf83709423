// What the rules about lines share: summing by source line and call, and the thresholds.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "analyzer/rules/gathers.h"
#include "analyzer/rules/rules.h"

namespace gprof::analyzer {

// Instructions with the same key are reported together: those of one line, as inlined at one call,
// or without line information those of one function. Else an unrolled loop would fall into parts
// too small to report.
using LineKey = std::tuple<Index, std::uint32_t, std::uint32_t>;
LineKey line_key(const format::InstructionRecord& instruction);

using Instructions = std::vector<const format::InstructionRecord*>;

// The chosen instructions that ran, by line.
std::map<LineKey, Instructions> by_line(const SourceSample& sample,
                                        const InstructionTest& is_chosen);
InstructionTest is_one_of(const Instructions& instructions);
double sum_of(const Instructions& instructions, std::uint64_t format::InstructionRecord::*count);
// Executions by lanes whose predicate held.
double lanes_on(const Instructions& instructions);

struct WastefulLine {
  Finding finding;  // all that a rule fills in, but for the texts and the gain; and its pattern
  Traffic traffic;
  Instructions instructions;
};

// `kernel_total` is the kernel's count of sectors or of wavefronts. The instructions in `apart`
// are judged apart from the rest of their line, and marked as gathers.
std::vector<WastefulLine> wasteful_lines(const MeasuredKernel& kernel, Access access,
                                         std::uint64_t kernel_total, const Gathers& apart = {});

// "This line" or, without line information, "This code".
std::string_view subject_of(const Location& location);

}  // namespace gprof::analyzer
