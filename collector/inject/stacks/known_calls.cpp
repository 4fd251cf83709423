#include "collector/inject/stacks/known_calls.h"

#include <pthread.h>

#include <bit>

namespace gprof::inject {
namespace {

// A thread's handle is the top of its stack. So with these two, each place is inside that stack.
std::uint64_t key_of_way(KnownCalls::Site site, int number) {
  return hash_with(hash_with(site.key + number, site.depth), ::pthread_self());
}

}  // namespace

std::uint64_t KnownCalls::addresses_at(const Way& way, Address depth) const {
  std::uint64_t hash = 0;
  for (const std::uint16_t place : std::span(places_).subspan(way.first, way.count)) {
    hash = std::rotl(hash, 11) + value_at<Address>(depth + place * sizeof(Address));
  }
  return hash;
}

std::optional<FrameId> KnownCalls::find(Site site) {
  for (int number = 0; number < kMostWaysToSite; ++number) {
    const std::uint64_t key = key_of_way(site, number);
    Way* way = ways_.find(key);
    if (way == nullptr) break;
    if (addresses_at(*way, site.depth) != way->addresses) continue;
    prepare_for_next(*way, key);
    return way->frame;
  }
  return std::nullopt;
}

void KnownCalls::prepare_for_next(Way& way, std::uint64_t key) {
  if (latest_ != nullptr) {
    latest_->next_first = way.first;
    latest_->next_key = key;
  }
  latest_ = &way;
  ways_.prefetch(way.next_key);
  __builtin_prefetch(places_.data() + way.next_first);
}

void KnownCalls::add(Site site, std::span<const NativeFrame> frames, FrameId frame) {
  const auto place_of = [&](const NativeFrame& each) {
    return (each.stored_at - site.depth) / sizeof(Address);
  };
  if (!frames.empty() && place_of(frames.back()) > UINT16_MAX) return;
  latest_ = nullptr;  // it may move
  if (ways_.is_full()) *this = {};
  for (int number = 0; number < kMostWaysToSite; ++number) {
    if (ways_.find(key_of_way(site, number)) != nullptr) continue;
    Way way{.first = static_cast<std::uint32_t>(places_.size()),
            .count = static_cast<std::uint32_t>(frames.size()),
            .frame = frame};
    for (const NativeFrame& each : frames) {
      places_.push_back(static_cast<std::uint16_t>(place_of(each)));
    }
    way.addresses = addresses_at(way, site.depth);
    ways_.set(key_of_way(site, number), way);
    return;
  }
}

}  // namespace gprof::inject
