// What one warp's access costs, by the rules of NVIDIA's own per-instruction counts. Every active
// lane runs this, and all get the same answer.
//
// A Warp has lane(), active(), ballot(bool) and match(key), as CUDA's warp functions have them.
// Addresses are aligned to their width, which is 1 to 16 bytes, or 32 in global memory.
#pragma once

#include <cstdint>

#if defined(__CUDACC__) || defined(__CUDA__)
#define GPROF_LANE_CODE __device__ __forceinline__
#else
#define GPROF_LANE_CODE inline
#endif

namespace gprof::replay {

constexpr std::uint32_t kSectorBytes = 32;
constexpr std::uint32_t kBankBytes = 4;
constexpr std::uint32_t kWavefrontBytes = 128;

enum class Action { kLoad, kStore, kAtomic };

struct Cost {
  std::uint32_t actual;
  std::uint32_t ideal;
};

GPROF_LANE_CODE std::uint32_t count_of(std::uint32_t lanes) {
#ifdef __CUDA_ARCH__
  return __popc(lanes);
#else
  return __builtin_popcount(lanes);
#endif
}

GPROF_LANE_CODE bool has_lane(std::uint32_t lanes, std::uint32_t lane) {
  return (lanes >> lane & 1) != 0;
}

template <class Warp>
GPROF_LANE_CODE std::uint32_t earlier_of(Warp& warp, std::uint32_t lanes) {
  return lanes & ((1U << warp.lane()) - 1);
}

// One lane for each distinct key.
template <class Warp, class Key>
GPROF_LANE_CODE std::uint32_t first_lanes(Warp& warp, Key key) {
  return warp.ballot(earlier_of(warp, warp.match(key)) == 0);
}

template <class Warp>
GPROF_LANE_CODE std::uint32_t units_to_hold(Warp& warp, std::uint32_t bytes, std::uint32_t unit) {
  return (count_of(warp.active()) * bytes + unit - 1) / unit;
}

GPROF_LANE_CODE Cost cost_of(std::uint32_t actual, std::uint32_t if_packed) {
  return {actual, if_packed < actual ? if_packed : actual};
}

template <class Warp>
GPROF_LANE_CODE Cost global_cost(Warp& warp, std::uint64_t address, std::uint32_t bytes) {
  return cost_of(count_of(first_lanes(warp, address / kSectorBytes)),
                 units_to_hold(warp, bytes, kSectorBytes));
}

// Two phases of a wide load become one if they have no conflict, and their lanes read in pairs:
// each with its neighbour, or each with the next but one. `twins` have this lane's address.
template <class Warp>
GPROF_LANE_CODE bool phases_merge(Warp& warp, std::uint32_t address, std::uint32_t bytes,
                                  std::uint32_t twins) {
  const std::uint32_t both_phases = bytes == 8 ? ~0U : 0xffffU << (warp.lane() & 16);
  const std::uint32_t others = warp.active() & ~twins & both_phases;
  const bool conflicts = (warp.match(address % kWavefrontBytes) & others) != 0;
  const std::uint32_t against_next = warp.ballot(conflicts || has_lane(others, warp.lane() ^ 1));
  const std::uint32_t against_second = warp.ballot(conflicts || has_lane(others, warp.lane() ^ 2));
  return (against_next & both_phases) == 0 || (against_second & both_phases) == 0;
}

// Wide accesses are served in phases of 16 or 8 lanes. A phase takes as many wavefronts as its
// busiest bank has distinct words; for an atomic, as many as it has lanes.
template <class Warp>
GPROF_LANE_CODE Cost shared_cost(Warp& warp, std::uint32_t address, std::uint32_t bytes,
                                 Action action) {
  const std::uint32_t if_packed = units_to_hold(warp, bytes, kWavefrontBytes);
  std::uint32_t phase = warp.lane() * bytes / kWavefrontBytes;
  if (action == Action::kLoad && bytes > kBankBytes) {
    const std::uint32_t twins = warp.match(address);
    if (twins == warp.active()) {
      return cost_of(units_to_hold(warp, bytes, 2 * kWavefrontBytes), if_packed);
    }
    if (phases_merge(warp, address, bytes, twins)) phase &= ~1U;
  }

  // There are at most four phases, so one fits in the low bits of a word's address.
  const std::uint32_t word = address / kBankBytes * kBankBytes + phase;
  const std::uint32_t served = action == Action::kAtomic ? warp.active() : first_lanes(warp, word);
  const std::uint32_t ahead = earlier_of(warp, warp.match(word % kWavefrontBytes) & served);
  const std::uint32_t turn = has_lane(served, warp.lane()) ? count_of(ahead) : 0;
  return cost_of(count_of(first_lanes(warp, turn * kBankBytes + phase)), if_packed);
}

template <class Value>
GPROF_LANE_CODE bool is_in_sorted(const Value* values, std::uint32_t count, Value wanted) {
  std::uint32_t first = 0;
  while (first < count) {
    const std::uint32_t middle = (first + count) / 2;
    if (values[middle] == wanted) return true;
    if (values[middle] < wanted) {
      first = middle + 1;
    } else {
      count = middle;
    }
  }
  return false;
}

}  // namespace gprof::replay
