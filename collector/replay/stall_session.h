// Why warps stall, and where, through CUPTI's PC sampling.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "collector/cuda/api.h"

namespace gprof::replay {

struct StallCount {
  std::string function;
  std::uint32_t offset = 0;
  std::string reason;
  std::uint64_t samples = 0;
};

struct StallSamples {
  std::vector<StallCount> counts;
  std::uint64_t dropped = 0;
};

// Setting one up takes some 150 ms, so it serves many launches. Their samples come only at its end,
// and are told apart by function. It finds nothing, with no error, in a process that has used SASS
// metrics. The GPU must be idle for each step. Throws cuda::Error.
class StallSession {
 public:
  // `longest` is how long the longest of the kernels takes.
  StallSession(CUcontext context, std::chrono::nanoseconds longest);
  StallSession(const StallSession&) = delete;
  StallSession& operator=(const StallSession&) = delete;
  ~StallSession();

  void start();
  void stop();
  StallSamples finish();

 private:
  struct Buffer {
    explicit Buffer(std::size_t reasons);

    std::vector<CUpti_PCSamplingStallReason> counts;
    std::vector<CUpti_PCSamplingPCData> instructions;
    CUpti_PCSamplingData data;
  };

  void configure(std::chrono::nanoseconds longest);
  void add(const Buffer& buffer);
  void disable();

  CUcontext context_;
  std::map<std::uint32_t, std::string> reasons_;  // by CUPTI's index
  Buffer cuptis_buffer_;
  bool enabled_ = false;
  std::map<std::tuple<std::string, std::uint32_t, std::uint32_t>, std::uint64_t> counts_;
  std::uint64_t dropped_ = 0;
};

}  // namespace gprof::replay
