#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/model/host_events.h"
#include "analyzer/stats/addresses/pattern.h"

namespace gprof::analyzer {

enum class Severity : std::uint8_t { kNote, kWarning };  // the greater is the worse

constexpr std::string_view name_of(Severity severity) {
  return severity == Severity::kWarning ? "warning" : "note";
}

// What a finding blames.
enum class Scope : std::uint8_t {
  kLine,    // code: it has a kernel, a shape, a sample and a location
  kLaunch,  // how a kernel is launched: no sample, and a location only if the kernel's line is
            // known
  kRun,     // the host's behaviour: no location, and mostly no kernel
  kKernel,  // a kernel's code as a whole, from imported counters: no sample and no location
};

constexpr std::string_view name_of(Scope scope) {
  if (scope == Scope::kKernel) return "kernel";
  return scope == Scope::kLine ? "line" : scope == Scope::kLaunch ? "launch" : "run";
}

struct Finding {
  // What a rule fills in. The three texts are ours, so they are safe to show.
  Severity severity = Severity::kNote;
  Location location;
  std::optional<Access> access;
  bool gather = false;          // about only the loads whose index comes from data, as in x[col[j]]
  std::optional<double> ratio;  // actual over ideal
  double excess_share = 0;      // of the kernel's sectors, wavefronts, instructions or slots
  std::optional<double> gain_share;        // the most of the launch's time that a fix can save
  std::optional<std::uint32_t> pad_bytes;  // how much longer each row must be to end a conflict
  std::string title;                       // the evidence in a few words
  std::string message;                     // the evidence in full
  std::string advice;

  // What find_problems() adds; a rule about the run fills in those that it has.
  std::string_view rule;
  Scope scope = Scope::kLine;
  Index kernel = kNone;
  Index shape = kNone;                // the one that the evidence is from
  Index sample = kNone;               // in Trace::source_samples
  std::optional<Pattern> pattern;     // where its addresses were seen
  std::vector<Location> inlined_at;   // the calls that its line came through, innermost first
  OpPlace example;                    // for a finding about the run
  std::optional<HostPlace> host;      // the user's own line behind it
  std::vector<HostPlace> related;     // other lines with a part in it, the costliest first
  std::string operation;              // the framework's operator that `host` calls; raw bytes
  Index process = kNone;              // the one that it blames, if not all alike
  std::optional<Time> time_at_stake;  // a bound on what a fix can save
  std::optional<Time> likely_gain;    // the part of that which it is estimated to save
  std::optional<double> stake_share;  // of all kernel time, for a finding about a kernel
  bool may_rise = false;  // a note only for its size, which beside a cheaper warning is one too
  bool is_fatal = false;  // the program died of it
};

// The nearest time that the type can hold.
Time rounded_time(double nanoseconds);

// The rest return safe text.

// The kernel's label, or the process's, or "whole run".
std::string label_of(const Trace& trace, const Finding& finding);

// "transpose.cu:31", or "offset 0x1a0" without line information. Empty if it blames no code.
std::string place_of(const Trace& trace, const Finding& finding, bool whole_path = false);

// The source line, without its indentation, if the trace holds it.
std::optional<std::string> quote_of(const Trace& trace, const Finding& finding);

// The same, for where source_problem_of() is not shown beside it: it then ends with any doubt.
std::string lone_quote_of(const Trace& trace, const Finding& finding);

// Why there is no quote, or why it may not be what was compiled. Empty if all is well.
std::string source_problem_of(const Trace& trace, const Finding& finding);

// Whether it lacks a line that building with -lineinfo would give. A library can't be built again.
bool can_get_lines(const Trace& trace, const Finding& finding);

}  // namespace gprof::analyzer
