// Stretches of a timeline that were not recorded as such, but follow from stacks and samples.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analyzer/analysis.h"

namespace gprof::analyzer {

enum class StretchKind : std::uint8_t {
  kStep,
  kIdle,
  kCaller,  // one of the user's frames, while samples had it on their stacks
  kSample,  // what ran inside those, or what they waited for
};

struct Stretch {
  Span span;
  Index subject = kNone;  // in Trace::frames; for a step, in Steps::loops
  Index detail : 29 = 0;  // a place in Loop::steps, an IdleCause or a HostState
  StretchKind kind : 3 = StretchKind::kStep;
  Index worker = kNone;  // of idle time: as in IdleSlice
};

// Those of one GPU as one process used it, or of one thread.
struct StretchRun {
  StretchKind kind = StretchKind::kStep;  // kSample stands for kCaller too
  Index process = 0;
  Index owner = 0;  // in Trace::threads for samples, else in Trace::gpus
  Index first = 0;  // these two are in Stretches::all, which is by start here, outer before inner
  Index end = 0;
};

struct Stretches {
  std::vector<Stretch> all;
  std::vector<StretchRun> runs;  // none is empty
};

// For the processes whose events are loaded. O(events).
Stretches find_stretches(const Trace& trace, const Analysis& analysis);

// These return safe text.
std::string stretch_name(const Trace& trace, const Analysis& analysis, const Stretch& stretch);
std::string_view title_of(StretchKind kind);  // of a track of them
std::string_view step_in_words(StepKind kind);
std::string_view state_in_words(format::HostState state);

}  // namespace gprof::analyzer
