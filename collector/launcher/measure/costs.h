// What each pass is expected to take, from the upper ends of what an H100 showed.
#pragma once

#include <algorithm>
#include <optional>

#include "collector/inject/host.h"
#include "collector/launcher/measure/traced_classes.h"
#include "collector/replay/protocol.h"

namespace gprof::launcher {

using inject::Nanoseconds;

inline Nanoseconds part_of(Nanoseconds time, double part) {
  return std::chrono::duration_cast<Nanoseconds>(time * part);
}

// The SMs share the work for each instruction, and a T4 has under a third as many as an H100.
inline Nanoseconds source_cost(Nanoseconds duration, std::optional<std::uint64_t> instructions,
                               const format::DeviceInfo& gpu) {
  constexpr std::uint64_t kNsOnOneSm = 88;
  const Nanoseconds worst = duration * 400;
  if (!instructions) return worst;
  return std::min(
      worst, duration * 40 + Nanoseconds(*instructions * kNsOnOneSm / std::max(gpu.sm_count, 1U)));
}

// The further counters take several passes. Each starts and stops the counters once for a batch,
// and restores the memory of each kernel in it.
inline constexpr int kFurtherPasses = 6;
// Without them most kernels have no verdict, so they have a reserve of their own.
inline constexpr Nanoseconds kTimeForFurtherPasses = std::chrono::milliseconds(2500);
inline Nanoseconds further_batch_cost() {
  return kFurtherPasses * std::chrono::milliseconds(25);
}
inline Nanoseconds further_cost(Nanoseconds duration) {
  return kFurtherPasses * (duration + std::chrono::milliseconds(3));
}

inline Nanoseconds patched_cost(Nanoseconds duration) {
  return duration * 600;
}

inline std::uint64_t waves_of(const TracedClass& traced) {
  const std::uint64_t on_one_sm =
      std::clamp<std::uint64_t>(traced.gpu.max_threads_per_sm / replay::volume(traced.key.block), 1,
                                std::max(traced.gpu.max_blocks_per_sm, 1U));
  const std::uint64_t at_once = std::max<std::uint64_t>(1, on_one_sm * traced.gpu.sm_count);
  return std::max<std::uint64_t>(replay::volume(traced.key.grid) / at_once, 1);
}

// However few blocks run, each takes many times as long as it did.
inline Nanoseconds least_patched_cost(Nanoseconds duration, const TracedClass& traced) {
  return duration * 25 / static_cast<std::int64_t>(waves_of(traced));
}

// How many blocks can run under the patches in about that time. Long blocks slow each other most,
// as they wait for the same tallies.
inline std::uint64_t blocks_within(Nanoseconds time, Nanoseconds duration,
                                   const TracedClass& traced) {
  using namespace std::chrono_literals;
  constexpr std::uint64_t kFewest = 8;
  constexpr std::uint64_t kMost = 1 << 14;
  const bool has_long_blocks = duration / waves_of(traced) > 200us;
  const double part = std::chrono::duration<double>(time) / patched_cost(duration);
  const double blocks = static_cast<double>(replay::volume(traced.key.grid)) * std::min(part, 1.0);
  return std::clamp(static_cast<std::uint64_t>(has_long_blocks ? blocks / 16 : blocks), kFewest,
                    kMost);
}

// Tracing costs some 50 picoseconds a block, which matters only where blocks are many and short.
inline bool may_be_slowed_by_tracing(Nanoseconds duration, std::uint64_t blocks) {
  using namespace std::chrono_literals;
  return duration >= 10us && Nanoseconds(blocks) * 5 >= duration;
}

}  // namespace gprof::launcher
