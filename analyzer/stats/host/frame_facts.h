// What each stack says at a glance: the user's line in it, and what the code was busy with.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyzer/stats/host/idle_gaps.h"

namespace gprof::analyzer {

// Whose words the user of a stack thinks in.
enum class Framework : std::uint8_t { kCuda, kPython, kPyTorch, kJax, kCuPy, kNumba };

// O(frames) to make. Each question is O(1), and takes kNone too.
class FrameFacts {
 public:
  explicit FrameFacts(const Trace& trace);

  // The user's innermost line, or kNone. All stacks with that line give the same frame.
  [[nodiscard]] Index line(Index frame) const { return at(frame).line; }
  // All the user's lines in it, the innermost first. O(their number).
  [[nodiscard]] std::vector<Index> lines(Index frame) const;
  // The outermost operator that this line called, or kNone. A node of autograd counts as one.
  [[nodiscard]] Index operation(Index frame) const { return at(frame).operation; }
  // Where a framework's code shows it: kDataLoader, kCompiling, kImporting or kFile. kHostCode is
  // for a thread that has handed its work to autograd's.
  [[nodiscard]] std::optional<IdleCause> activity(Index frame) const { return at(frame).activity; }
  // The user's line that began that activity, or kNone.
  [[nodiscard]] Index activity_line(Index frame) const { return at(frame).activity_line; }
  // The user's line that called a function under torch.compile, or kNone.
  [[nodiscard]] Index compiled_at(Index frame) const { return at(frame).compiled_at; }
  [[nodiscard]] bool has_compiled_calls() const { return has_compiled_calls_; }
  // Whether it runs what such a function was compiled to.
  [[nodiscard]] bool is_compiled(Index frame) const { return at(frame).is_compiled; }
  [[nodiscard]] bool is_backward(Index frame) const { return at(frame).is_backward; }
  // Where the stack does not tell, it is that of the program as a whole.
  [[nodiscard]] Framework framework(Index frame) const;

 private:
  struct Facts {
    Index line = kNone;
    Index outer = kNone;  // the caller of the frame that has `line`
    Index operation = kNone;
    Index activity_line = kNone;
    Index compiled_at = kNone;
    std::optional<IdleCause> activity;
    std::optional<Framework> framework;
    bool is_compiled = false;
    bool is_backward = false;
  };

  [[nodiscard]] const Facts& at(Index frame) const {
    return frame == kNone ? facts_.back() : facts_[frame];
  }

  std::vector<Facts> facts_;  // and one more, for kNone
  Framework usual_ = Framework::kCuda;
  bool has_compiled_calls_ = false;
};

}  // namespace gprof::analyzer
