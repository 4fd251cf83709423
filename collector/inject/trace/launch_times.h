// How long each kernel has taken so far, for the choice of what to measure.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <unordered_map>

#include "collector/format/metadata.h"
#include "collector/inject/host.h"

namespace gprof::inject {

template <class Key>
std::size_t hash_of_bytes(const Key& key) {
  static_assert(std::has_unique_object_representations_v<Key>);
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(&key), sizeof key});
}

struct LaunchKeyHash {
  std::size_t operator()(const format::LaunchKey& key) const { return hash_of_bytes(key); }
};

// Of one kernel and shape. One thread adds at a time; any may read.
class Durations {
 public:
  void add(std::uint64_t duration);

  [[nodiscard]] Nanoseconds total() const { return Nanoseconds(total_); }
  [[nodiscard]] Nanoseconds latest() const;  // 0 if none

  // Whether the last few launches all took much longer, or all much less, than `baseline`.
  [[nodiscard]] bool shifted_from(Nanoseconds baseline) const;

  std::atomic<bool> may_include_waiting = false;

 private:
  std::atomic<std::uint64_t> count_ = 0;
  std::atomic<std::uint64_t> total_ = 0;
  std::array<std::atomic<std::uint64_t>, 3> recent_{};
};

class LaunchTimes {
 public:
  Durations& of(const format::LaunchKey& key);  // stays valid
  void add(Durations& durations, std::uint64_t duration);

  // Of all kernel time so far.
  [[nodiscard]] double share(const Durations& durations) const;

 private:
  std::mutex mutex_;
  std::unordered_map<format::LaunchKey, Durations, LaunchKeyHash> by_key_;
  std::atomic<std::uint64_t> total_ = 0;
};

}  // namespace gprof::inject
