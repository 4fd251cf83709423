// The timeline's events as JSON. assets/timeline_data.js reads it, and describes it.
#pragma once

#include <string>
#include <vector>

#include "analyzer/html/thinning.h"
#include "analyzer/queries/describe_event.h"

namespace gprof::analyzer::html {

struct TimelineRow {
  const Track* track = nullptr;
  std::size_t lanes = 0;  // the first so many of its own
  std::string heading;    // of the group that it begins, if any
};

struct TimelineData {
  std::string json;  // fit for a script element
  Thinning thinning;
  std::size_t events = 0;
  bool has_folds = false;
  bool lacks_names = false;  // there were too many different ones
};

// At most `room` bytes. The sights are the last to be merged.
TimelineData timeline_data(const EventTables& tables, const std::vector<TimelineRow>& rows,
                           const Sights& sights, std::size_t room);

}  // namespace gprof::analyzer::html
