#include "collector/inject/stacks/pool_book.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace gprof::inject {

void PoolBook::allocated(const format::PoolRecord& block) {
  ++allocations_;
  if (!blocks_.is_full()) blocks_.set(hash_of(block.address), {block, allocations_});
}

void PoolBook::released(std::uint64_t address, bool is_recording) {
  const std::uint64_t key = hash_of(address);
  const Block* block = blocks_.find(key);
  if (block == nullptr) return;
  if (block->is_recorded || (is_recording && allocations_ - block->number >= long_age_)) {
    if (!block->is_recorded) recorder_.add(block->record);
    recorder_.add(format::PoolRecord{.time = now(),
                                     .address = address,
                                     .bytes = block->record.bytes,
                                     .device = block->record.device,
                                     .event = format::PoolEvent::kRelease});
    count_recorded_release();
  }
  blocks_.erase(key);
}

// Many releases at once, as when a model is dropped, raise the age only once.
void PoolBook::count_recorded_release() {
  const std::uint64_t allocations = allocations_ - allocations_at_rise_;
  if (++releases_since_rise_ > kReleasesAtEachAge + allocations / kAllocationsForRelease &&
      2 * allocations >= long_age_) {
    long_age_ *= 2;
    allocations_at_rise_ = allocations_;
    releases_since_rise_ = 0;
  }
}

void PoolBook::record_old() {
  if (std::exchange(allocations_at_last_look_, allocations_) != allocations_) {
    record_from_age(long_age_);
  }
}

void PoolBook::record_all() {
  record_from_age(0);
}

void PoolBook::record_from_age(std::uint64_t age) {
  std::vector<format::PoolRecord> records;
  blocks_.for_each([&](Block& block) {
    if (allocations_ - block.number >= age && !std::exchange(block.is_recorded, true)) {
      records.push_back(block.record);
    }
  });
  std::ranges::sort(records, {}, &format::PoolRecord::time);  // they pack better
  recorder_.add(std::span<const format::PoolRecord>(records));
}

}  // namespace gprof::inject
