// A tree of stacks, laid out as a flame graph.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/present/stacks/stack_tree.h"
#include "analyzer/present/wording.h"

namespace gprof::analyzer {

// What the two flame graphs of a run, or of the difference of two, are made from.
struct StackTimes {
  StackTree gpu;
  StackTree idle;
  std::uint64_t steps = 0;  // unless 0, the trees are of so many steady steps
  bool is_difference = false;

  void add(const Trace& trace, const std::vector<std::optional<Time>>& shape_medians,
           const StackScope& scope);
};

// Edits move lines, so frames go by their functions alone. Where the runs' times are of steady
// steps, the difference is of one mean step.
StackTimes difference(const StackTimes& before, const StackTimes& after);

struct FlameBox {
  Index label = 0;
  Index parent = kNone;
  Index end = 0;  // the first box after its callees
  std::uint32_t depth = 0;
  double left = 0;
  StackTime total;  // with its callees

  // In a difference, both runs' times together: what is gone stays in sight.
  [[nodiscard]] double width() const {
    return static_cast<double>(total.time) + static_cast<double>(total.before);
  }
};

struct Flame {
  std::vector<StackLabel> labels;
  std::vector<FlameBox> boxes;  // each before its callees, and the widest of those first
  std::uint32_t rows = 0;
  std::uint64_t steps = 0;  // these two are as in StackTimes
  bool is_difference = false;
};

// `tree` is one of `times`. It has no boxes if it has no time. A tree without a frame of the user's
// keeps those of libraries. O(nodes * log nodes).
Flame lay_out_flame(const StackTimes& times, const StackTree& tree, bool with_libraries);

struct FlameMatches {
  std::vector<bool> labels;  // empty with no search
  double share = 0;          // of all time, under a match
};

// Any part of a name or of "file:line", in any case.
FlameMatches search_flame(const Flame& flame, std::string_view text);

// The box itself if it is the user's, or else the nearest such caller, or kNone.
Index users_box(const Flame& flame, Index box);

// These return safe text.

// "12.3 ms", of one step where there are steps; in a difference, "+1.20 ms".
std::string describe_time(const Flame& flame, const FlameBox& box);
std::vector<Detail> box_details(const Flame& flame, const FlameBox& box);

}  // namespace gprof::analyzer
