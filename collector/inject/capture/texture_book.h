// The program's texture and surface objects, and the arrays behind them.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "collector/inject/capture/memory_reader.h"
#include "collector/inject/kernel_launch.h"

namespace gprof::inject {

// Any thread may call.
class TextureBook {
 public:
  // For a call that has succeeded.
  void call_ended(const DriverCall& call, const CUpti_CallbackData& data);
  void context_ending(CUcontext context);

  // A handle is a small number, which can't be told from others in arguments or memory. So a
  // kernel that reads any texture is taken to reach all.
  std::vector<store::Texture> all_in(CUcontext context);

 private:
  std::mutex mutex_;
  std::map<CUcontext, std::map<std::uint64_t, store::Texture>> textures_;
};

// The array, with its levels' sizes and no contents. It has no levels if it has been destroyed.
store::Array describe_array(const CUDA_RESOURCE_DESC& resource);

// Each with the offset of its piece. None if the size of the array's elements is unknown.
std::vector<std::pair<std::uint64_t, ReadJob>> jobs_for(const store::Array& array,
                                                        std::size_t level);

}  // namespace gprof::inject
