#include "collector/inject/trace/copy_sizes.h"

#include <algorithm>

namespace gprof::inject {

void CopySizes::changed(std::uint64_t node, std::uint32_t correlation, std::uint64_t bytes) {
  constexpr std::ptrdiff_t kMostChanges = 1 << 17;  // reached only while nothing is recorded
  const std::lock_guard lock(mutex_);
  std::vector<Change>& changes = changes_[node];
  if (std::ssize(changes) == kMostChanges) {
    changes.erase(changes.begin() + 1, changes.begin() + kMostChanges / 2);
    changes.front().bytes = kUnknown;
  }
  changes.push_back({correlation, bytes});
}

void CopySizes::correct(format::CopyRecord& copy) {
  if (copy.graph == 0) return;
  const std::lock_guard lock(mutex_);
  const auto known = changes_.find(std::uint64_t{copy.graph} << 32 | copy.graph_node);
  if (known == changes_.end()) return;
  std::vector<Change>& changes = known->second;
  if (copy.correlation == 0) {  // in a conditional node's body
    copy.bytes = kUnknown;
    return;
  }
  const auto next = std::ranges::upper_bound(changes, copy.correlation, {}, &Change::correlation);
  if (next == changes.begin()) return;
  copy.bytes = next[-1].bytes;
  if (next - changes.begin() > changes.end() - next) changes.erase(changes.begin(), next - 1);
}

}  // namespace gprof::inject
