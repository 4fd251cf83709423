#include "collector/inject/capture/argument_classes.h"

#include <algorithm>
#include <set>

namespace gprof::inject {
namespace {

constexpr std::uint64_t kAlignmentBits = 31;  // within a sector
constexpr std::size_t kMostSingleLaunches = 8;
constexpr std::size_t kMostClassesOfShape = 64;

bool matches(const ArgumentClasses::Entry& entry, ArgumentClasses::Words words) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    if ((words[i] & entry.masks[i]) != entry.values[i]) return false;
    if (words[i] == 0 && entry.masks[i] == kAlignmentBits) return false;  // null is no pointer
  }
  return true;
}

std::uint64_t bits_of_half(std::size_t half) {
  return std::uint64_t{UINT32_MAX} << (half % 2 * 32);
}

}  // namespace

ArgumentClasses::Entry* ArgumentClasses::find(Words words) {
  // Classes tend to repeat, or to come in the order in which they first came.
  for (std::size_t tried = 0; tried < entries_.size(); ++tried) {
    if (matches(entries_[latest_], words)) {
      ++entries_[latest_].launches;
      return &entries_[latest_];
    }
    if (++latest_ == entries_.size()) latest_ = 0;
  }
  return nullptr;
}

ArgumentClasses::Entry& ArgumentClasses::add(
    Words words, const std::function<WordKind(std::uint64_t)>& kind_of) {
  const bool is_full = entries_.size() == kMostClassesOfShape;
  std::vector<const Entry*> suspects;
  for (const Entry& entry : entries_) {
    if (is_full || entry.launches == 1) suspects.push_back(&entry);
  }
  if (suspects.size() >= kMostSingleLaunches) leave_out_varying(suspects);

  latest_ = entries_.size();
  Entry& entry = entries_.emplace_back();
  for (std::size_t i = 0; i < words.size(); ++i) {
    const WordKind kind = kind_of(words[i]);
    std::uint64_t mask = kind == WordKind::kScalar ? UINT64_MAX : 0;
    if (kind == WordKind::kDevicePointer) mask = kAlignmentBits;
    if (kind == WordKind::kHalfScalar) mask = UINT32_MAX;
    if (some_vary()) mask &= ~varying_[i];
    entry.masks.push_back(mask);
    entry.values.push_back(words[i] & mask);
  }
  return entry;
}

// Those halves of words that take nearly as many values as the most changeable one.
void ArgumentClasses::leave_out_varying(const std::vector<const Entry*>& entries) {
  varying_.resize(entries.front()->values.size());
  std::vector<std::size_t> value_counts;
  for (std::size_t half = 0; half < 2 * varying_.size(); ++half) {
    std::set<std::uint64_t> values;
    for (const Entry* entry : entries) values.insert(entry->values[half / 2] & bits_of_half(half));
    value_counts.push_back(values.size());
  }
  const std::size_t most = std::ranges::max(value_counts);
  for (std::size_t half = 0; half < value_counts.size(); ++half) {
    if (2 * value_counts[half] > most)
      varying_[half / 2] |= value_counts[half] > 1 ? bits_of_half(half) : 0;
  }
  entries_.clear();
}

}  // namespace gprof::inject
