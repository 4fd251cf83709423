// Recognises a native stack that has been unwound before.
//
// A framework reaches a kernel through some forty frames, and by the same ones in each step. Their
// return addresses then lie where they did, and to compare those is far quicker than to unwind.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "collector/inject/stacks/frame_tree.h"

namespace gprof::inject {

// One thread at a time.
class KnownCalls {
 public:
  struct Site {
    std::uint64_t key;  // a hash of the line and the call
    Address depth;      // in the calling thread's stack, below all the frames
  };

  std::optional<FrameId> find(Site site);
  [[gnu::cold]] void add(Site site, std::span<const NativeFrame> frames, FrameId frame);

 private:
  static constexpr int kMostWaysToSite = 8;

  struct Way {
    std::uint64_t addresses = 0;  // a hash
    std::uint32_t first = 0;      // in places_
    std::uint32_t count = 0;
    FrameId frame = 0;
    // Of the way that came next, the last time. A step's other work pushes it out of the cache.
    std::uint32_t next_first = 0;
    std::uint64_t next_key = 0;
  };

  void prepare_for_next(Way& way, std::uint64_t key);
  [[nodiscard]] std::uint64_t addresses_at(const Way& way, Address depth) const;

  Way* latest_ = nullptr;
  HashTable<Way> ways_{1 << 16};
  std::vector<std::uint16_t> places_;  // of return addresses, in words above the depth
};

}  // namespace gprof::inject
