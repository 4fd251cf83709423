// What each stack says at a glance: the user's line in it, and what the code was busy with.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/stats/host/idle_gaps.h"

namespace gprof::analyzer {

// O(frames) to make. Each question is O(1), and takes kNone too.
class FrameFacts {
 public:
  explicit FrameFacts(const Trace& trace);

  // The user's innermost line, or kNone. All stacks with that line give the same frame.
  [[nodiscard]] Index line(Index frame) const { return at(frame).line; }
  // The outermost operator that this line called, or kNone. A node of autograd counts as one.
  [[nodiscard]] Index operation(Index frame) const { return at(frame).operation; }
  // Where a framework's code shows it: kDataLoader, kCompiling, kImporting or kFile. kHostCode is
  // for a thread that has handed its work to autograd's.
  [[nodiscard]] std::optional<IdleCause> activity(Index frame) const { return at(frame).activity; }
  [[nodiscard]] bool is_backward(Index frame) const { return at(frame).is_backward; }

 private:
  struct Facts {
    Index line = kNone;
    Index operation = kNone;
    std::optional<IdleCause> activity;
    bool is_backward = false;
  };

  [[nodiscard]] const Facts& at(Index frame) const {
    return frame == kNone ? facts_.back() : facts_[frame];
  }

  std::vector<Facts> facts_;  // and one more, for kNone
};

}  // namespace gprof::analyzer
