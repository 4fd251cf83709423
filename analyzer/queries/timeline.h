// A trace's events, arranged for drawing. Those with invalid times have no place on it.
#pragma once

#include <string>
#include <vector>

#include "analyzer/model/trace.h"
#include "analyzer/present/stacks/stretches.h"
#include "analyzer/queries/lane.h"

namespace gprof::analyzer {

// Each names the table of Trace that the rows of its lanes are positions in.
enum class TrackKind : std::uint8_t {
  kPauses,         // overheads: the profiler held the program to measure
  kRanges,         // ranges, of one thread and domain; a lane for each depth
  kCalls,          // calls, of one thread
  kOverheads,      // overheads: loading code, and CUPTI's own work
  kStream,         // ops
  kUnifiedMemory,  // unified_memory
  kStretches,      // no table of Trace, but Stretches::all
};

struct Track {
  TrackKind kind = TrackKind::kStream;
  Index process = 0;
  Index owner = kNone;      // in Trace::streams for kStream; else its thread or its GPU, if any
  std::string label;        // safe text
  std::vector<Lane> lanes;  // never empty; events that overlap spill into later ones
  // For a view that groups tracks: its GPU or thread, if it has one, and its name under that.
  std::string heading;
  std::string short_label;
  Index gpu = kNone;  // if it is about one
  std::optional<StretchKind> stretches;
};

// By process. Within one: pauses, each thread's ranges, calls and samples, overheads, streams by
// context, unified memory, and the stretches of its GPUs. O(events) where they were recorded in
// order.
std::vector<Track> build_timeline(const Trace& trace, const Stretches& stretches = {});

}  // namespace gprof::analyzer
