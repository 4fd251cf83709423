#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "analyzer/model/events.h"

namespace gprof::analyzer {

// Gives each distinct key a position, in order of first sight. This is how the untrusted ids of a
// trace file become indices.
template <class Key>
class Numbering {
 public:
  Index operator[](const Key& key) {
    if (last_ != kNone && keys_[last_] == key) return last_;
    const auto [entry, added] = positions_.try_emplace(key, static_cast<Index>(keys_.size()));
    if (added) keys_.push_back(key);
    last_ = entry->second;
    return last_;
  }

  [[nodiscard]] const std::vector<Key>& keys() const { return keys_; }

 private:
  std::unordered_map<Key, Index> positions_;
  std::vector<Key> keys_;
  Index last_ = kNone;  // neighbouring records mostly share their key
};

// Two 32-bit ids as one key.
constexpr std::uint64_t pair_key(std::uint32_t first, std::uint32_t second) {
  return std::uint64_t{first} << 32 | second;
}
constexpr std::uint32_t first_of(std::uint64_t key) {
  return static_cast<std::uint32_t>(key >> 32);
}
constexpr std::uint32_t second_of(std::uint64_t key) {
  return static_cast<std::uint32_t>(key);
}

}  // namespace gprof::analyzer
