// The readings of one process's GPUs, on their way into its part.
#pragma once

#include <map>
#include <optional>

#include "collector/format/metadata.h"
#include "collector/launcher/sampler/gpu_monitor.h"
#include "collector/launcher/sampler/guest_part.h"

namespace gprof::launcher {

class GpuReadings {
 public:
  struct Batch {
    std::vector<format::GpuStateRecord> states;
    std::vector<format::LiveSampleRecord> samples;

    [[nodiscard]] bool empty() const { return states.empty() && samples.empty(); }
  };

  explicit GpuReadings(GpuMonitor& monitor) : monitor_(monitor) {}

  // Returns notices about what can't be read.
  std::vector<format::Notice> follow(const GuestPart& guest, std::uint64_t now, bool is_wanted);
  // None until they are worth a chunk, unless `all`.
  Batch take(bool all);

 private:
  GpuMonitor& monitor_;
  std::uint64_t first_gpu_seen_ = 0;
  std::map<std::uint32_t, std::shared_ptr<GpuFeed>> feeds_;
  Batch waiting_;
};

}  // namespace gprof::launcher
