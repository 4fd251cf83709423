// The ways from a kernel, a finding or an event to its place on the timeline and in the source.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/analysis.h"
#include "analyzer/queries/describe_event.h"
#include "analyzer/queries/timeline.h"

namespace gprof::analyzer {

// Positions in Trace::ops, by start. Launches with invalid times are left out.
using Launches = std::vector<Index>;

struct FlaggedLaunches {
  Launches warnings;
  Launches notes;
  // The stream's few longest launches, if they take ten times its mean or more. A view keeps them
  // in sight, findings or none.
  Launches standouts;
};

struct LaunchIndex {
  std::vector<Launches> by_kernel;       // one for each of Trace::kernels
  std::vector<FlaggedLaunches> flagged;  // one for each of Trace::streams
  Span gpu_work;                         // from its first start to its last end; invalid if none
  Span kernel_work;                      // the same, for kernels alone
  // These bound searches in Trace::ops.
  Time longest_op = 0;
  Time least_delay = 0;  // from the start of a call to that of its GPU work
  Time most_delay = 0;
};

// O(GPU work).
LaunchIndex index_launches(const Trace& trace, const Analysis& analysis);

// The launch that best stands for a kernel, a shape or a finding: of the right shape, during
// `window`, with a true duration, and nearest to the median or to the launch that was measured. For
// a kernel, the window comes before the shape. Nothing for a finding about no kernel. It looks no
// further than the first 100,000 launches that fit.
std::optional<Index> typical_launch(const Trace& trace, const LaunchIndex& index,
                                    const KernelStats& kernel, std::optional<Span> window = {});
std::optional<Index> typical_launch(const Trace& trace, const LaunchIndex& index,
                                    const ShapeStats& shape, std::optional<Span> window = {});
std::optional<Index> typical_launch(const Trace& trace, const LaunchIndex& index,
                                    const Finding& finding, std::optional<Span> window = {});

// The kernels that ran on a stream's track during `window`, by start. None if that took more than
// `most_events`, copies included. O(lanes * log events + most_events).
Launches few_launches(const Trace& trace, const Track& track, Span window, std::size_t most_events);

// The GPU work that a call launched, by start. O(work that began within the longest delay).
std::vector<Index> work_of_call(const Trace& trace, const LaunchIndex& index, Index call);

// Whether an event belongs to a range of time that the user has selected. With none, all do.
inline bool is_during(Span event, std::optional<Span> window) {
  return !window || (event.valid() && event.start <= window->end && event.end >= window->start);
}

// Positions in Trace::ops, from `first` up to `second`, among which is all the work during it.
std::pair<Index, Index> ops_around(const Trace& trace, const LaunchIndex& index,
                                   std::optional<Span> window);

Span span_of(const EventTables& tables, EventRef event);

struct EventPlace {
  std::size_t track = 0;
  std::size_t lane = 0;
  std::size_t position = 0;
};

// Nothing for an event with invalid times. O(lanes * log events).
std::optional<EventPlace> place_of(const EventTables& tables, const std::vector<Track>& tracks,
                                   EventRef event);

// The stretch of a GPU's idle time that holds `span`, if it is long enough to have one.
std::optional<EventRef> idle_stretch_at(const std::vector<Track>& tracks, Span span);

// The event at a place in `tracks`, among the tracks of the same job with other processes loaded.
// Nothing if its own is not.
std::optional<EventRef> same_event(const std::vector<Track>& tracks, const EventPlace& place,
                                   const std::vector<Track>& others);

inline Index process_of(const Trace& trace, OpPlace work) {
  return trace.contexts[trace.streams[work.stream].context].process;
}

// The first line of the kernel's own code; nothing unless it was measured and has lines.
std::optional<Location> location_of(const Trace& trace, const KernelStats& kernel);

}  // namespace gprof::analyzer
