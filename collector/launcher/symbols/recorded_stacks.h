// The stacks that a run's processes and its sampler have written.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "collector/format/reader.h"
#include "collector/launcher/sampler/other_mounts.h"

namespace gprof::launcher {

// As TraceOutput::read_processes().
using PartsReader = std::function<void(const format::PayloadSink&, const format::ReadOptions&)>;

// Of one part.
struct RecordedStacks {
  struct Frame {
    format::FrameRecord record;
    bool ends_a_stack = false;
  };

  format::PartId process = 0;
  std::uint64_t start = 0;              // of the process
  const OtherMounts* mounts = nullptr;  // if it had its own
  std::unordered_map<format::StringId, std::string> strings;
  std::vector<Frame> frames;                                 // each after its caller
  std::unordered_map<std::uint32_t, std::size_t> positions;  // by id

  [[nodiscard]] const std::string& text(format::StringId id) const;
  [[nodiscard]] bool shares(const std::string& path) const {
    return mounts == nullptr || mounts->shares(path);
  }
};

std::map<format::PartId, RecordedStacks> read_stacks(const PartsReader& read,
                                                     const MountsOfProcesses& mounts);

}  // namespace gprof::launcher
