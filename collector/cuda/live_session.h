// PM sampling: a GPU's counters every 2 us, in brief bursts, whichever process gives it work. It
// needs no context, and so no memory on the GPU. All of this throws Error.
#pragma once

#include <chrono>
#include <vector>

#include "collector/cuda/metric_group.h"
#include "collector/format/live_samples.h"

namespace gprof::cuda {

// As many as the chip has and can count at once.
MetricGroup live_counters(const std::string& chip);
format::LiveSampleRecord live_sample_of(const MetricValues& values);

// The interval is set once: changing it takes letting go of the counters, which holds up whatever
// kernel is running for 2 ms. Starting and stopping holds up nothing.
class LiveSession {
 public:
  explicit LiveSession(std::uint32_t device);
  LiveSession(const LiveSession&) = delete;
  LiveSession& operator=(const LiveSession&) = delete;
  ~LiveSession();

  // Samples for some 4 ms.
  void take_burst();
  // Must follow each, and takes some 200 ms of CPU time. Gives nothing of one that overflowed.
  std::vector<format::LiveSampleRecord> read_burst();

 private:
  struct Decoded {
    std::size_t samples = 0;
    bool is_last = false;  // of its burst
  };

  void configure(const std::string& chip);
  Decoded decode();
  void discard_rest();

  MetricGroup group_;
  CUpti_PmSampling_Object* sampler_ = nullptr;
  std::vector<std::uint8_t> image_;
  bool has_overflowed_ = false;  // in the last burst
};

}  // namespace gprof::cuda
