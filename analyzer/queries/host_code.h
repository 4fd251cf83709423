// The user's own lines on the host: their text, and what each costs.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/queries/navigation.h"

namespace gprof::analyzer {

struct HostSource {
  Location location;    // its source is kNone if the trace holds none of the file's text
  std::string problem;  // why there is no text, or why it may mislead; safe text
};

HostSource host_source(const Trace& trace, const HostPlace& place);

// The line without its indentation, as safe text; empty if it is not stored.
std::string host_text(const Trace& trace, const HostPlace& place);

// The line that asked for an event, or that ran during it.
std::optional<HostPlace> host_line_of(const EventTables& tables, EventRef event);

// The longest launch, wait or stretch of idle time that is a line's own, in the steady steps if it
// has any there. Of a long run it looks at only a million launches and calls, from its middle.
std::optional<EventRef> example_of(const EventTables& tables, const HostPlace& place);

// A finding about idle time names the work that ended a gap. This is the longest stretch of that
// gap that is the line's own, unless the work is that too, and longer.
std::optional<EventRef> gap_before(const EventTables& tables, const std::vector<Track>& tracks,
                                   Index op, const HostPlace& place);

// The costs of a line in the whole run, or else in a mean steady step.
LineCosts costs_of(const Analysis& analysis, const HostLine& line, bool in_a_step);
// With a ~ if it includes estimates.
std::string format_cost(const LineCosts& costs, Time LineCosts::*which);

// Those that cost anything there, the costliest first.
std::vector<const HostLine*> costly_lines(const Analysis& analysis, bool in_a_step);

// By line number.
std::map<std::uint32_t, LineCosts> costs_in_file(const Analysis& analysis, const std::string& file,
                                                 bool in_a_step);

// A few sentences of safe text.
std::string describe_line(const Analysis& analysis, const HostPlace& place);

}  // namespace gprof::analyzer
