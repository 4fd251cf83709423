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

  // At first they are not.
  void set_wanted(bool are_wanted);
  // Adds those that have come, without waiting. Returns why no more will, or else nothing.
  std::string take(std::vector<format::LiveSampleRecord>& samples);
  // As far as take() has heard.
  [[nodiscard]] bool has_counters() const { return has_counters_; }

 private:
  HelperProcess process_;
  bool are_wanted_ = false;
  bool has_counters_ = false;
};

}  // namespace gprof::launcher
