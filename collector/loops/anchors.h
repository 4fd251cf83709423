// An anchor is a kernel, or one form of it, that may run once in each step of a loop.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "collector/loops/sequence.h"

namespace gprof::loops {

// Roughly what a launch costs, in nanoseconds: many brief ones count for something too.
// An autotuner's trials hardly count.
inline double weight_of(const Launch& launch) {
  constexpr double kLaunching = 5'000;
  return launch.is_trial ? 1 : launch.duration + kLaunching;
}

// The sum of these over some launches tells which they are, in whatever order.
inline std::uint64_t scrambled(std::uint64_t id) {
  id = (id + 1) * 0x9e3779b97f4a7c15;
  return (id ^ (id >> 29)) * 0xbf58476d1ce4e5b9;
}

inline bool are_about_as_many(Position one, Position other) {
  const auto [fewer, more] = std::minmax(one, other);
  return more - fewer <= more / 4;
}

inline bool is_nearly_whole(Position part, Position whole) {
  return part >= whole - whole / 8;
}

struct Anchor {
  enum class Kind : std::uint8_t {
    kName,
    kFirstInARow,  // of a name, as of an optimizer's kernel that runs for each chunk of weights
    kForm,
  };

  std::uint32_t id = 0;  // of the name or the form
  Kind kind = Kind::kName;
};

// Offers the anchors of the period that repeats over most time: the most regular for each length of
// period there. While `try_them` returns false, that was no period, and may have hidden the next
// one. One pass over the stretch.
void offer_anchors(const Sequence& sequence, Stretch stretch,
                   const std::function<bool(const std::vector<Anchor>&)>& try_them);

// Where it occurs. A launch of a graph is one occurrence of one of its nodes, at its beginning.
std::vector<Position> marks_of(const Sequence& sequence, Stretch stretch, Anchor anchor);

}  // namespace gprof::loops
