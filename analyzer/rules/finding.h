#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/metrics/source_counts.h"

namespace gprof::analyzer {

enum class Severity : std::uint8_t { kNote, kWarning };  // the greater is the worse

constexpr std::string_view name_of(Severity severity) {
  return severity == Severity::kWarning ? "warning" : "note";
}

struct Location {
  Index source = kNone;  // in Trace::sources; kNone without line information
  std::uint32_t line = 0;
  Index function = 0;  // in Trace::texts; mangled
  std::uint32_t offset = 0;
};

struct Finding {
  // What a rule fills in. The three texts are ours, so they are safe to show.
  Severity severity = Severity::kNote;
  Location location;
  std::optional<Access> access;
  bool gather = false;      // about only the loads whose index comes from data, as in x[col[j]]
  double ratio = 0;         // actual over ideal
  double excess_share = 0;  // of the kernel's sectors, wavefronts or instructions
  std::string title;        // the evidence in a few words
  std::string message;      // the evidence in full
  std::string advice;

  // What find_problems() adds.
  std::string_view rule;
  Index kernel = 0;
  Index shape = 0;   // the one that the evidence is from
  Index sample = 0;  // in Trace::source_samples
  std::optional<Time> time_at_stake;
  std::optional<double> kernel_share;  // the kernel's share of all kernel time
};

// The rest return safe text.

// "transpose.cu:31", or "offset 0x1a0" without line information.
std::string place_of(const Trace& trace, const Finding& finding, bool whole_path = false);

// The source line, without its indentation, if the trace holds it.
std::optional<std::string> quote_of(const Trace& trace, const Finding& finding);

// Why there is no quote, or why it may not be what was compiled. Empty if all is well.
std::string source_problem_of(const Trace& trace, const Finding& finding);

}  // namespace gprof::analyzer
