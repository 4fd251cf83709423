// The blocks that a framework's allocator has handed out, of which the long-lived are recorded.
#pragma once

#include <cstdint>
#include <vector>

#include "collector/inject/recorder.h"
#include "collector/inject/stacks/hash_table.h"

namespace gprof::inject {

// What has happened since the book was last told. Appending to it is all that the program's threads
// do: they read no clock, and look nothing up.
struct PoolChanges {
  struct Change {
    std::uint64_t time;
    std::uint64_t address;
    std::int64_t bytes;  // negative for a release
    std::uint32_t frame;
    std::uint16_t device;
    bool is_recording;
  };

  std::vector<Change> list;
  std::size_t before_launch = 0;  // how many of them came before the latest launch
  std::uint64_t launch_time = 0;  // 0 if there was none
};

// A block's age is the number of allocations since its own, which no pause changes. The age that
// counts as long rises until few blocks that reach it are released. So it settles above that of a
// step's own tensors, however long a step is. One thread at a time.
class PoolBook {
 public:
  explicit PoolBook(Recorder& recorder) : recorder_(recorder) {}

  void take_in(const PoolChanges& changes);

  void record_old();
  void record_all();
  // Also those that have been released since.
  void record_held_at_last_launch();

 private:
  static constexpr std::uint64_t kReleasesAtEachAge = 64;
  static constexpr std::uint64_t kAllocationsForRelease = 256;

  struct Block {
    format::PoolRecord record;
    std::uint64_t number = 0;
    bool is_recorded = false;
  };

  void allocated(const PoolChanges::Change& change);
  void released(const PoolChanges::Change& change);
  void count_recorded_release();
  void record_with_those_up_to(std::uint64_t number, std::vector<format::PoolRecord> records = {});

  Recorder& recorder_;
  HashTable<Block> blocks_{1 << 18};
  bool has_left_out_any_ = false;
  std::uint64_t allocations_ = 0;
  std::uint64_t allocations_at_last_look_ = 0;
  std::uint64_t long_age_ = 8;
  std::uint64_t allocations_at_rise_ = 0;
  std::uint64_t releases_since_rise_ = 0;

  // Of the latest launch, until its blocks are on record.
  std::uint64_t launch_time_ = 0;
  std::uint64_t allocations_at_launch_ = 0;
  std::vector<format::PoolRecord> released_since_launch_;  // each with its allocation
};

}  // namespace gprof::inject
