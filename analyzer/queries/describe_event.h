// Words for any event on the timeline. All are safe text.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analyzer/analysis.h"
#include "analyzer/present/wording.h"
#include "analyzer/queries/timeline.h"

namespace gprof::analyzer {

struct EventRef {
  TrackKind kind = TrackKind::kStream;  // Track::kind
  Index row = 0;                        // Lane::row

  bool operator==(const EventRef&) const = default;
};

// Where the rows of events are looked up.
struct EventTables {
  const Trace& trace;
  const Analysis& analysis;
  std::span<const Stretch> stretches;  // only needed for events that are stretches
};

// The innermost frame of its stack, or kNone.
Index stack_of(const EventTables& tables, EventRef event);

// Short enough to write on the event's box.
std::string event_name(const EventTables& tables, EventRef event);

struct EventDescription {
  std::string name;
  Span span;
  std::vector<Detail> details;      // the start and the duration come first
  std::optional<Severity> flag;     // the worst finding about its kernel
  std::optional<Index> whole_name;  // in `details`: that of a kernel
};

// Its stack, if it has one, comes last, innermost first. Where it has more than `most_frames`,
// those of libraries go first. O(log events + findings + frames).
EventDescription describe_event(const EventTables& tables, EventRef event,
                                std::size_t most_frames = 200);

}  // namespace gprof::analyzer
