#include "analyzer/stats/host/idle_wording.h"

#include <fmt/format.h>

#include <array>

#include "analyzer/text/safe_text.h"

namespace gprof::analyzer {

std::string range_name(const Trace& trace, Index domain, Index text) {
  const std::string name = text == 0 ? "(unnamed)" : safe_text(trace.texts[text]);
  return domain == 0 ? name : fmt::format("{}: {}", safe_text(trace.texts[domain]), name);
}

std::string short_name(const Trace& trace, RangeName range) {
  constexpr std::size_t kRangeWidth = 60;
  return elide_middle(range_name(trace, range.domain, range.text), kRangeWidth);
}

std::string cause_in_words(IdleCause cause) {
  constexpr std::array kWords = {"creating or destroying a context",
                                 "loading or compiling GPU code",
                                 "allocating or freeing memory",
                                 "the host's side of a copy or memset",
                                 "the host's side of a launch",
                                 "graph launches, slowed by tracing",
                                 "waits that outlast the GPU's work",
                                 "building a graph",
                                 "migrating managed memory",
                                 "host work in a named range",
                                 "other CUDA calls",
                                 "pauses between work that was queued",
                                 "host code",
                                 "waiting for the data loader",
                                 "garbage collection",
                                 "compiling",
                                 "importing modules",
                                 "reading or writing a file",
                                 "waiting for a pipe, a socket or a child",
                                 "waiting for a lock",
                                 "waiting for the GIL",
                                 "sleeping",
                                 "unexplained",
                                 "short gaps, not examined"};
  return kWords[static_cast<std::size_t>(cause)];
}

std::string cause_in_words(const Trace& trace, IdleCause cause, std::optional<RangeName> range) {
  if (cause != IdleCause::kHostRange || !range) return cause_in_words(cause);
  return fmt::format("host work in the range \"{}\"", short_name(trace, *range));
}

}  // namespace gprof::analyzer
