#include "collector/inject/stacks/pool_book.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

namespace gprof::inject {

void PoolBook::take_in(const PoolChanges& changes) {
  const auto apply = [&](std::span<const PoolChanges::Change> part) {
    for (const PoolChanges::Change& change : part) {
      change.bytes < 0 ? released(change) : allocated(change);
    }
  };
  if (changes.launch_time != 0) {
    allocations_at_launch_ = 0;
    released_since_launch_.clear();
    apply(std::span(changes.list).first(changes.before_launch));
    launch_time_ = changes.launch_time;
    allocations_at_launch_ = allocations_;
  }
  apply(std::span(changes.list).subspan(changes.before_launch));
}

void PoolBook::allocated(const PoolChanges::Change& change) {
  ++allocations_;
  has_left_out_any_ |= blocks_.is_full();
  if (blocks_.is_full()) return;
  blocks_.set(hash_of(change.address),
              {{change.time, change.address, static_cast<std::uint64_t>(change.bytes), change.frame,
                change.device},
               allocations_});
}

void PoolBook::released(const PoolChanges::Change& change) {
  const std::uint64_t key = hash_of(change.address);
  const Block* block = blocks_.find(key);
  if (block == nullptr) return;
  const format::PoolRecord release{.time = change.time,
                                   .address = change.address,
                                   .bytes = block->record.bytes,
                                   .device = block->record.device,
                                   .event = format::PoolEvent::kRelease};
  if (block->is_recorded || (change.is_recording && allocations_ - block->number >= long_age_)) {
    if (!block->is_recorded) has_left_out_any_ |= !recorder_.add(block->record);
    has_left_out_any_ |= !recorder_.add(release);
    count_recorded_release();
  } else if (block->number <= allocations_at_launch_) {
    released_since_launch_.insert(released_since_launch_.end(), {block->record, release});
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
  if (std::exchange(allocations_at_last_look_, allocations_) != allocations_ &&
      allocations_ > long_age_) {
    record_with_those_up_to(allocations_ - long_age_);
  }
}

void PoolBook::record_all() {
  record_with_those_up_to(allocations_);
}

void PoolBook::record_held_at_last_launch() {
  if (allocations_at_launch_ == 0) return;
  record_with_those_up_to(std::exchange(allocations_at_launch_, 0),
                          std::exchange(released_since_launch_, {}));
  if (has_left_out_any_) return;
  recorder_.add(format::PoolRecord{.time = launch_time_, .event = format::PoolEvent::kLastLaunch});
}

void PoolBook::record_with_those_up_to(std::uint64_t number,
                                       std::vector<format::PoolRecord> records) {
  blocks_.for_each([&](Block& block) {
    if (block.number <= number && !std::exchange(block.is_recorded, true)) {
      records.push_back(block.record);
    }
  });
  std::ranges::sort(records, {}, &format::PoolRecord::time);  // they pack better
  has_left_out_any_ |= !recorder_.add(std::span<const format::PoolRecord>(records));
}

}  // namespace gprof::inject
