// The sizes of the copies in graphs that have been changed. CUPTI 13.0 and earlier go on reporting
// the size that a node was instantiated with.
#pragma once

#include <cstdint>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "collector/format/records.h"

namespace gprof::inject {

// Any thread may call.
class CopySizes {
 public:
  static constexpr std::uint64_t kUnknown = UINT64_MAX;  // as a CopyRecord has it

  // For the launches after that call. `node` is CUPTI's id.
  void changed(std::uint64_t node, std::uint32_t correlation, std::uint64_t bytes);
  // A node's records must come in the order of their launches.
  void correct(format::CopyRecord& copy);

 private:
  struct Change {
    std::uint32_t correlation;
    std::uint64_t bytes;
  };

  std::mutex mutex_;
  std::unordered_map<std::uint64_t, std::vector<Change>> changes_;  // by node, the oldest first
};

}  // namespace gprof::inject
