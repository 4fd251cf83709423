// The device memory in which the patches count one launch. Its sums start as zeros.
#pragma once

#include <cstdint>

namespace gprof::replay {

// Why a patch was called. An instruction on generic addresses can meet several.
enum class Hook : std::uint8_t {
  kEntry = 1,
  kProbe,
  kLocal,
  kGlobalLoad,
  kGlobalStore,
  kGlobalAtomic,
  kSharedLoad,
  kSharedStore,
  kSharedAtomic,
};

// NOLINTBEGIN(modernize-avoid-c-arrays): device code can't use std::array
struct Tally {
  using Count = unsigned long long;

  static constexpr std::uint32_t kSites = 32768;
  static constexpr std::uint32_t kShards = 8;  // so that not every warp adds to one address
  static constexpr std::uint32_t kExamples = 16384;
  static constexpr int kHookShift = 56;

  struct Counts {
    Count requests;
    Count lanes;
    Count actual;  // sectors or wavefronts
    Count ideal;
  };

  // One warp's access.
  struct Example {
    std::uint32_t site;
    std::uint32_t active;
    std::uint32_t bytes;
    std::uint16_t actual;
    std::uint16_t ideal;
    std::uint64_t addresses[32];
  };

  // All but the examples, of which only those taken need copying.
  struct Sums {
    Count keys[kSites];  // a hash table of program counters, with the hook above kHookShift
    Counts counts[kSites][kShards];
    std::uint32_t worst[kSites];   // one more than the largest excess of any example
    std::uint32_t examples_taken;  // may pass kExamples
    std::uint32_t overflowed;      // a site found no place
  };

  // Only every `stride`th cluster of blocks runs, from `first` on. Without clusters, each is 1x1x1.
  struct Choice {
    Count stride;
    Count first;
    std::uint32_t cluster[3];
  };

  // The program counters of cubin::merging_atomics(), in order.
  struct Merging {
    static constexpr std::uint32_t kMost = 4096;

    std::uint32_t count;
    Count places[kMost];
  };

  Choice choice;
  Merging merging;
  Sums sums;
  Example examples[kExamples];
};
// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace gprof::replay
