// The blocks that a framework's allocator has handed out, of which the long-lived are recorded.
#pragma once

#include <cstdint>

#include "collector/inject/recorder.h"
#include "collector/inject/stacks/hash_table.h"

namespace gprof::inject {

// A block's age is the number of allocations since its own, which no pause changes. The age that
// counts as long rises until few blocks that reach it are released. So it settles above that of a
// step's own tensors, however long a step is. One thread at a time.
class PoolBook {
 public:
  explicit PoolBook(Recorder& recorder) : recorder_(recorder) {}

  // Fetches its place while its stack is being taken.
  void expect(std::uint64_t address) const { blocks_.prefetch(hash_of(address)); }
  void allocated(const format::PoolRecord& block);
  // Unless `is_recording`, this only ends a block that is already on record.
  void released(std::uint64_t address, bool is_recording);

  void record_old();
  void record_all();

 private:
  static constexpr std::uint64_t kReleasesAtEachAge = 64;
  static constexpr std::uint64_t kAllocationsForRelease = 256;

  struct Block {
    format::PoolRecord record;
    std::uint64_t number = 0;
    bool is_recorded = false;
  };

  void record_from_age(std::uint64_t age);
  void count_recorded_release();

  Recorder& recorder_;
  HashTable<Block> blocks_{1 << 18};
  std::uint64_t allocations_ = 0;
  std::uint64_t allocations_at_last_look_ = 0;
  std::uint64_t long_age_ = 8;
  std::uint64_t allocations_at_rise_ = 0;
  std::uint64_t releases_since_rise_ = 0;
};

}  // namespace gprof::inject
