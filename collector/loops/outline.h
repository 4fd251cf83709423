// A program's outline: its loops, and the work that only prepares for them. docs/metrics.md has
// the method.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "collector/loops/find_loops.h"

namespace gprof::loops {

enum class Purpose : std::uint8_t { kWork, kStartUp, kWarmUp, kAutotuning };

// What a kernel's name, mangled or not, gives away.
Role role_of_kernel(std::string_view name);

// For Form::build.
std::uint64_t build_of(std::uint64_t code, const std::array<std::uint32_t, 3>& block);

struct TimedLoop : FoundLoop {
  std::vector<std::int64_t> times;  // one for each of `bounds`
  double weight = 0;                // of its steady steps
};

struct Outline {
  std::vector<TimedLoop> loops;     // in order; none that is itself set apart
  std::optional<std::size_t> main;  // none if together they are a small part of the run
  bool main_is_most = false;        // of the work that is not set apart
  std::vector<Purpose> purposes;    // for each launch
};

// What a caller may know beyond the launches.
struct Hints {
  // For how long the profiler held the program up between two times.
  std::function<std::int64_t(std::int64_t, std::int64_t)> paused;
  // Whether a loop lies within one step, as when only one was recorded; nothing if it can't tell.
  std::function<std::optional<bool>(const FoundLoop&)> is_within_a_step;
};

// It sets `is_trial` of the trials that it finds. O(launches).
Outline outline_of(Sequence& sequence, const Hints& hints = {});

// Above this, a step is much longer than most of these. Reorders them; there must be one.
std::int64_t longest_ordinary(std::vector<std::int64_t>& lengths);

}  // namespace gprof::loops
