#include "analyzer/stats/distribution.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace gprof::analyzer {
namespace {

constexpr std::ptrdiff_t kNear = 4;  // bins

void join(Distribution::Bin& bin, const Distribution::Bin& more) {
  add_capped(bin.total, more.total);
  bin.count += more.count;
  bin.shortest = std::min(bin.shortest, more.shortest);
}

Time leading_bits(Time duration, int bits) {
  const int dropped = std::max(0, static_cast<int>(std::bit_width<std::uint64_t>(duration)) - bits);
  return duration >> dropped << dropped;
}

Distribution::Bin bin_of(Time duration, std::uint64_t count) {
  Time total = 0;
  if (__builtin_mul_overflow(duration, count, &total)) total = INT64_MAX;
  return {total, count, duration};
}

}  // namespace

Time Distribution::Bin::mean() const {
  return std::max(shortest, total / static_cast<Time>(count));  // the total may have been capped
}

Distribution::Distribution(std::vector<Time> durations) {
  // Counting beats sorting up to so many slots for each duration, or more while they fit in a
  // cache.
  constexpr std::size_t kWidestToCount = 4;
  constexpr std::size_t kWidestInCache = 32;
  constexpr std::size_t kSlotsInCache = 1 << 18;
  if (durations.empty()) return;
  const auto [shortest, longest] = std::ranges::minmax(durations);
  longest_ = longest;
  const auto width = static_cast<std::size_t>(longest - shortest);
  if (width / (width < kSlotsInCache ? kWidestInCache : kWidestToCount) >= durations.size()) {
    std::ranges::sort(durations);
    for (const Time duration : durations) append(bin_of(duration, 1));
  } else {
    std::vector<std::uint32_t> counts(width + 1);
    for (const Time duration : durations) ++counts[duration - shortest];
    for (Time duration = shortest; duration <= longest; ++duration) {
      if (const std::uint32_t count = counts[duration - shortest]; count > 0)
        bins_.push_back(bin_of(duration, count));
    }
  }
}

void Distribution::add(const Distribution& more) {
  longest_ = std::max(longest_, more.longest_);
  // Once a few ranks are in, most bins are there already.
  const auto key = [this](const Bin& bin) { return leading_bits(bin.shortest, bits_); };
  std::vector<Bin> others;
  auto own = bins_.begin();
  for (const Bin& bin : more.bins_) {
    const bool is_near = bins_.end() - own > kNear && key(own[kNear]) >= key(bin);
    own = std::ranges::lower_bound(own, is_near ? own + kNear : bins_.end(), key(bin), {}, key);
    if (own == bins_.end() || key(*own) != key(bin)) {
      others.push_back(bin);
    } else {
      join(*own, bin);
    }
  }
  if (others.empty()) return;
  std::vector<Bin> all(bins_.size() + others.size());
  std::ranges::merge(bins_, others, all.begin(), {}, &Bin::shortest, &Bin::shortest);
  bins_.clear();
  for (const Bin& bin : all) append(bin);
}

Distribution Distribution::of_all(const std::vector<const Distribution*>& parts) {
  if (parts.size() == 1) return *parts.front();
  Distribution all;
  std::vector<Bin> bins;
  for (const Distribution* part : parts) {
    bins.insert(bins.end(), part->bins_.begin(), part->bins_.end());
    all.longest_ = std::max(all.longest_, part->longest_);
  }
  std::ranges::sort(bins, {}, &Bin::shortest);
  for (const Bin& bin : bins) all.append(bin);
  return all;
}

void Distribution::coarsen_to(std::size_t most_bins) {
  if (bins_.size() <= most_bins) return;
  bits_ = std::min(bits_, static_cast<int>(std::bit_width<std::uint64_t>(longest_)));
  while (bins_.size() > most_bins && bits_ > 1) {
    --bits_;
    for (const Bin& bin : std::exchange(bins_, {})) append(bin);
  }
  bins_.shrink_to_fit();
}

void Distribution::append(const Bin& bin) {
  if (bins_.empty() ||
      leading_bits(bins_.back().shortest, bits_) != leading_bits(bin.shortest, bits_)) {
    return bins_.push_back(bin);
  }
  join(bins_.back(), bin);
}

std::uint64_t Distribution::count() const {
  std::uint64_t sum = 0;
  for (const Bin& bin : bins_) sum += bin.count;
  return sum;
}

Time Distribution::total() const {
  Time sum = 0;
  for (const Bin& bin : bins_) add_capped(sum, bin.total);
  return sum;
}

Time Distribution::ranked(std::uint64_t rank) const {
  for (const Bin& bin : bins_) {
    if (rank < bin.count) return bin.mean();
    rank -= bin.count;
  }
  return longest_;
}

std::optional<Time> Distribution::median() const {
  const std::uint64_t all = count();
  if (all == 0) return std::nullopt;
  return std::midpoint(ranked((all - 1) / 2), ranked(all / 2));
}

std::optional<Time> Distribution::min() const {
  return bins_.empty() ? std::nullopt : std::optional(bins_.front().shortest);
}

std::optional<Time> Distribution::max() const {
  return bins_.empty() ? std::nullopt : std::optional(longest_);
}

}  // namespace gprof::analyzer
