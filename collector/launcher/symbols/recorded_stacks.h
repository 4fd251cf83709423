// The stacks that a run's processes and its sampler have written.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "collector/format/reader.h"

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
  std::uint64_t start = 0;  // of the process, if this is its own part
  std::unordered_map<format::StringId, std::string> strings;
  std::vector<Frame> frames;                                 // each after its caller
  std::unordered_map<std::uint32_t, std::size_t> positions;  // by id

  [[nodiscard]] const std::string& text(format::StringId id) const;
};

std::map<format::PartId, RecordedStacks> read_stacks(const PartsReader& read);

}  // namespace gprof::launcher
