// The readings of one process's GPUs, on their way into its part.
#pragma once

#include <map>
#include <optional>

#include "collector/format/metadata.h"
#include "collector/launcher/sampler/gpu_monitor.h"

namespace gprof::launcher {

class GpuReadings {
 public:
  explicit GpuReadings(GpuMonitor& monitor) : monitor_(monitor) {}

  // `gpus` has their UUIDs, by ordinal. Returns a notice if one can't be read.
  std::optional<format::Notice> follow(const std::map<std::uint32_t, std::string>& gpus,
                                       std::uint64_t now, bool is_wanted);
  // None until they are worth a chunk, unless `all`.
  std::vector<format::GpuStateRecord> take(bool all);

 private:
  GpuMonitor& monitor_;
  std::uint64_t first_gpu_seen_ = 0;
  std::map<std::uint32_t, std::shared_ptr<GpuFeed>> feeds_;
  std::vector<format::GpuStateRecord> waiting_;
};

}  // namespace gprof::launcher
