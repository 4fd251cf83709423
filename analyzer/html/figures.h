// The page's pictures. All but the timeline are SVG, so they show where scripts may not run.
// Each is empty if the trace has nothing for it.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "analyzer/analysis.h"
#include "analyzer/queries/flame.h"
#include "analyzer/queries/rank_map.h"

namespace gprof::analyzer::html {

// One warp's lanes, and the sectors or banks that they reach.
std::string access_picture(const Pattern& pattern);

// Each finding, with its source and that picture. `moment_of` gives its place on the timeline.
std::string finding_cards(const Trace& trace, const Analysis& analysis,
                          const std::function<std::optional<Span>(const Finding&)>& moment_of);

// The parts of a mean step, and a bar for each step.
std::string step_chart(const Trace& trace, const Analysis& analysis);

// A watched job's step in each window, by its costliest lines.
std::string history_chart(const Analysis& analysis);

// What each rank's GPU did over time.
std::string rank_chart(const Trace& trace, const Analysis& analysis, const RankMap& map);

// Every measured shape that does floating-point arithmetic, at each level of memory.
std::string roofline_chart(const Trace& trace, const Analysis& analysis);

// Of GPU time and of idle time. `sources` has the text of the user's lines, and may be null.
std::string flame_graphs(const StackTimes& times, const Trace* sources);

}  // namespace gprof::analyzer::html
