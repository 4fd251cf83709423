// Joins each kernel record to the class that its launch was put in, and times the classes.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "collector/format/metadata.h"

namespace gprof::inject {

// Launches of one kernel with the same shape and scalar arguments. One thread times at a time.
struct TimedClass {
  static constexpr std::size_t kMostCaptures = 6;

  struct CapturedLaunch {
    std::atomic<std::uint32_t> correlation = 0;
    std::atomic<std::uint64_t> duration = 0;  // 0 until it is known
  };

  format::LaunchKey key;
  std::uint8_t flags = 0;  // for its LaunchShape
  std::atomic<std::uint64_t> total = 0;
  std::atomic<std::uint64_t> latest = 0;
  std::array<CapturedLaunch, kMostCaptures> captured;
};

// The classes of the kernels in one launch of a graph.
class GraphClasses {
 public:
  static constexpr std::uint32_t kUnknownNode = UINT32_MAX;

  void add(std::uint32_t node, TimedClass& timed);
  [[nodiscard]] TimedClass* find(std::uint32_t node, const format::LaunchShape& shape) const;
  [[nodiscard]] std::size_t size() const { return size_; }

  // The records of kernels in the bodies of conditional nodes have no correlation id.
  bool has_bodies = false;

 private:
  std::unordered_map<std::uint32_t, TimedClass*> by_node_;
  std::unordered_multimap<format::StringId, TimedClass*> by_kernel_;
  std::size_t size_ = 0;
};

class LaunchTimes {
 public:
  // From any thread, when the call is made.
  void expect(std::uint32_t correlation, TimedClass& timed);
  void expect(std::uint32_t correlation, std::shared_ptr<const GraphClasses> graph);

  // For the thread that translates records. It fills in the shape's class.
  void add(const format::KernelRecord& record, format::LaunchShape& shape);

  // Of all kernel time so far; 1 before there is any.
  [[nodiscard]] double share(const TimedClass& timed) const;

 private:
  struct Expected {
    TimedClass* single = nullptr;
    std::shared_ptr<const GraphClasses> graph;
    std::size_t records = 1;  // that are still to come
  };

  [[nodiscard]] TimedClass* find_in_bodies(const format::LaunchShape& shape) const;
  TimedClass* take(const format::KernelRecord& record, const format::LaunchShape& shape);

  // The launching threads only append to a list, which is the cheapest that they can do.
  std::mutex mutex_;
  std::vector<std::pair<std::uint32_t, Expected>> arriving_;
  std::vector<std::pair<std::uint32_t, Expected>> arrived_;
  std::unordered_map<std::uint32_t, Expected> expected_;          // by correlation id
  std::vector<std::shared_ptr<const GraphClasses>> with_bodies_;  // the latest few
  std::atomic<std::uint64_t> total_ = 0;
};

}  // namespace gprof::inject
