// Why warps stall, and where, through CUPTI's PC sampling.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "collector/cuda/api.h"

namespace gprof::cuda {

struct StallSamples {
  struct Place {
    std::uint32_t cubin_crc;
    std::string function;
    std::uint32_t offset;
    std::string reason;

    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads a defaulted comparison
    auto operator<=>(const Place&) const = default;
  };
  std::map<Place, std::uint64_t> counts;
  std::uint64_t dropped = 0;
};

// Samples from its construction on, which takes some 150 ms. It finds nothing, with no error, in a
// process that has used SASS metrics. The GPU must be idle for each step. Throws Error.
class StallSession {
 public:
  // `expected` is how long the kernel takes, or 0 if that is unknown.
  StallSession(CUcontext context, std::chrono::nanoseconds expected);
  StallSession(const StallSession&) = delete;
  StallSession& operator=(const StallSession&) = delete;
  ~StallSession();

  StallSamples stop();

 private:
  struct Buffer {
    explicit Buffer(std::size_t reasons);

    std::vector<CUpti_PCSamplingStallReason> counts;
    std::vector<CUpti_PCSamplingPCData> instructions;
    CUpti_PCSamplingData data;
  };

  void configure(std::chrono::nanoseconds expected);
  void add(const Buffer& buffer, StallSamples& samples) const;
  void disable();

  CUcontext context_;
  std::map<std::uint32_t, std::string> reasons_;  // by CUPTI's index
  Buffer cuptis_buffer_;
  bool enabled_ = false;
};

}  // namespace gprof::cuda
