// Takes bursts of a GPU's live counters, in a process of its own that holds those while it lives.
#pragma once

#include <string>
#include <vector>

#include "collector/format/live_samples.h"
#include "collector/launcher/sampler/helper_process.h"

namespace gprof::launcher {

class LiveProcess {
 public:
  // `cupti` is the library's path, or empty. Throws std::runtime_error.
  LiveProcess(const std::string& uuid, const std::string& cupti);

  // Adds those that have come, without waiting. Returns why no more will, or else nothing.
  std::string take(std::vector<format::LiveSampleRecord>& samples) const;

 private:
  HelperProcess process_;
};

}  // namespace gprof::launcher
