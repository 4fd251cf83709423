// Records the program's launches, with no times: without CUPTI there are none. Any thread may call.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

#include "collector/inject/measure/kernel_book.h"

namespace gprof::addresses {

class LaunchLog {
 public:
  explicit LaunchLog(inject::Recorder& recorder) : recorder_(recorder) {}

  // The launch's context must be current. Throws cuda::Error.
  format::KernelRecord describe(const inject::ShapeEntry& shape,
                                const inject::KernelLaunch& launch);
  void graph_launched();
  void unknown_kernel_launched();

 private:
  format::LaunchShape describe_shape(const inject::ShapeEntry& shape,
                                     const inject::KernelLaunch& launch);

  inject::Recorder& recorder_;
  std::atomic<bool> saw_graph_ = false;
  std::atomic<bool> saw_unknown_kernel_ = false;
  std::mutex mutex_;
  std::unordered_map<const inject::ShapeEntry*, std::uint32_t> shape_ids_;
  std::map<CUcontext, std::uint32_t> context_ids_;
  std::set<std::uint32_t> devices_;
};

}  // namespace gprof::addresses
