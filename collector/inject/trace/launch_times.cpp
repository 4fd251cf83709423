#include "collector/inject/trace/launch_times.h"

#include <algorithm>

namespace gprof::inject {
namespace {

// More than all buffers hold, so reached only by launches that never get a record.
constexpr std::size_t kMostExpected = 1 << 21;
constexpr std::size_t kMostWithBodies = 16;

bool fits(const TimedClass& timed, const format::LaunchShape& shape) {
  return timed.key.kernel == shape.name && timed.key.grid == shape.grid &&
         timed.key.block == shape.block &&
         timed.key.dynamic_shared_bytes == shape.dynamic_shared_bytes;
}

}  // namespace

void GraphClasses::add(std::uint32_t node, TimedClass& timed) {
  ++size_;
  if (node != kUnknownNode) by_node_[node] = &timed;
  const auto [first, last] = by_kernel_.equal_range(timed.key.kernel);
  if (std::none_of(first, last, [&](const auto& entry) { return entry.second == &timed; })) {
    by_kernel_.emplace(timed.key.kernel, &timed);
  }
}

// The nodes of a child graph get new ids when it is instantiated, so they go by their shapes.
TimedClass* GraphClasses::find(std::uint32_t node, const format::LaunchShape& shape) const {
  const auto own = by_node_.find(node);
  if (own != by_node_.end() && fits(*own->second, shape)) return own->second;
  TimedClass* only = nullptr;
  for (auto [entry, end] = by_kernel_.equal_range(shape.name); entry != end; ++entry) {
    if (!fits(*entry->second, shape)) continue;
    if (only != nullptr) return nullptr;
    only = entry->second;
  }
  return only;
}

void LaunchTimes::expect(std::uint32_t correlation, TimedClass& timed) {
  const std::lock_guard lock(mutex_);
  if (arriving_.size() < kMostExpected) arriving_.emplace_back(correlation, Expected{&timed});
}

void LaunchTimes::expect(std::uint32_t correlation, std::shared_ptr<const GraphClasses> graph) {
  const std::size_t records = graph->size();
  const std::lock_guard lock(mutex_);
  if (records == 0 || arriving_.size() == kMostExpected) return;
  arriving_.emplace_back(correlation, Expected{nullptr, std::move(graph), records});
}

void LaunchTimes::add(const format::KernelRecord& record, format::LaunchShape& shape) {
  const bool is_timed = record.start != 0 && record.end >= record.start;
  const std::uint64_t duration = is_timed ? record.end - record.start : 0;
  total_.fetch_add(duration, std::memory_order_relaxed);
  TimedClass* timed = take(record, shape);
  if (timed == nullptr) return;
  shape.code = timed->key.code;
  shape.arguments = timed->key.arguments;
  shape.flags |= timed->flags;
  if (!is_timed) return;
  timed->total.fetch_add(duration, std::memory_order_relaxed);
  if ((record.flags & record.kEstimated) != 0) return;
  timed->latest.store(duration, std::memory_order_relaxed);
  for (TimedClass::CapturedLaunch& launch : timed->captured) {
    if (record.correlation != 0 && launch.correlation == record.correlation)
      launch.duration = duration;
  }
}

TimedClass* LaunchTimes::find_in_bodies(const format::LaunchShape& shape) const {
  TimedClass* only = nullptr;
  for (const std::shared_ptr<const GraphClasses>& graph : with_bodies_) {
    TimedClass* found = graph->find(GraphClasses::kUnknownNode, shape);
    if (found != nullptr && only != nullptr && found != only) return nullptr;
    if (found != nullptr) only = found;
  }
  return only;
}

TimedClass* LaunchTimes::take(const format::KernelRecord& record,
                              const format::LaunchShape& shape) {
  auto found = expected_.find(record.correlation);
  if (found == expected_.end()) {
    std::unique_lock lock(mutex_);
    std::swap(arriving_, arrived_);
    lock.unlock();
    if (expected_.size() > kMostExpected) expected_.clear();
    for (auto& [correlation, expected] : arrived_) {
      if (expected.graph && expected.graph->has_bodies) {
        std::erase(with_bodies_, expected.graph);
        if (with_bodies_.size() == kMostWithBodies) with_bodies_.erase(with_bodies_.begin());
        with_bodies_.push_back(expected.graph);
      }
      expected_[correlation] = std::move(expected);
    }
    arrived_.clear();
    if (record.correlation == 0) return record.graph != 0 ? find_in_bodies(shape) : nullptr;
    found = expected_.find(record.correlation);
    if (found == expected_.end()) return nullptr;
  }
  Expected& expected = found->second;
  TimedClass* timed =
      expected.graph ? expected.graph->find(record.graph_node, shape) : expected.single;
  if (--expected.records == 0) expected_.erase(found);
  // One call of a library may launch several kernels under one correlation id.
  return timed != nullptr && fits(*timed, shape) ? timed : nullptr;
}

double LaunchTimes::share(const TimedClass& timed) const {
  const auto all = static_cast<double>(total_);
  return all > 0 ? std::min(1.0, static_cast<double>(timed.total) / all) : 1.0;
}

}  // namespace gprof::inject
