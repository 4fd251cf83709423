#include "collector/store/landmarks.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace gprof::store {
namespace {

constexpr const char* kLandmarksVariable = "GPROF_CUDA_LANDMARKS";

}  // namespace

Landmarks own_landmarks() {
  return {reinterpret_cast<std::uint64_t>(::sbrk(0)),
          reinterpret_cast<std::uint64_t>(program_invocation_name),
          reinterpret_cast<std::uint64_t>(stderr)};
}

Landmarks program_landmarks() {
  const char* text = std::getenv(kLandmarksVariable);
  if (text == nullptr) return own_landmarks();
  Landmarks landmarks{};
  char* rest = const_cast<char*>(text);
  for (std::uint64_t& landmark : landmarks) landmark = std::strtoull(rest, &rest, 10);
  return landmarks;
}

void set_program_landmarks(const Landmarks& landmarks) {
  std::string text;
  for (const std::uint64_t landmark : landmarks) text += std::to_string(landmark) + ' ';
  ::setenv(kLandmarksVariable, text.c_str(), /*replace=*/1);
}

bool is_far_from(const Landmarks& program) {
  // A heap can be long, and the stack's place varies little.
  constexpr Landmarks kLeastDistances = {1ULL << 36, 1ULL << 26, 1ULL << 40};
  const Landmarks own = own_landmarks();
  for (std::size_t i = 0; i < own.size(); ++i) {
    const auto [low, high] = std::minmax(own[i], program[i]);
    if (high - low < kLeastDistances[i]) return false;
  }
  return true;
}

// Linux puts mappings just below the room that it leaves for the stack, and the driver takes its
// addresses from among them. So another stack limit than the program's keeps its addresses free.
void keep_away_from(const Landmarks& program) {
  const bool is_near_stack = program[2] > program[1] / 2;
  rlimit stack{};
  ::getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = std::min<rlim_t>(is_near_stack ? RLIM_INFINITY : 8 << 20, stack.rlim_max);
  ::setrlimit(RLIMIT_STACK, &stack);
}

}  // namespace gprof::store
