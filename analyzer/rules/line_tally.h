// Gives a finding about the run its line, and its advice the words of that line's framework.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analyzer/rules/finding.h"
#include "analyzer/stats/host/frame_facts.h"

namespace gprof::analyzer {

// What a fault costs, by stack.
class LineTally {
 public:
  struct Line {
    Index line = kNone;
    Index stack = kNone;  // the costliest with that line
    Time time = 0;
  };

  void add(Index stack, Time time) { add_capped(stacks_[stack], time); }
  void add(const LineTally& more);

  // The costliest first. Stacks without a line of the user's are left out.
  [[nodiscard]] std::vector<Line> lines(const FrameFacts& frames) const;
  // The stack that stands for all: of the costliest line, or else any. kNone if there is none.
  [[nodiscard]] Index main_stack(const FrameFacts& frames) const;
  // Sets `host` to the costliest line, and `related` to the others that matter.
  void blame(const Trace& trace, const FrameFacts& frames, Finding& finding) const;
  // For a cost that is spread thin: the innermost line with much of it, in itself or its callees.
  void blame_caller(const Trace& trace, const FrameFacts& frames, Finding& finding) const;

 private:
  std::unordered_map<Index, Time> stacks_;
};

// One piece of advice in several languages. Where one is empty, `python` and then `cuda` stand in.
struct Advice {
  std::string_view cuda;
  std::string_view python;
  std::string_view pytorch;
  std::string_view jax;
  std::string_view cupy;
  std::string_view numba;

  [[nodiscard]] std::string in(Framework framework) const;
};

}  // namespace gprof::analyzer
