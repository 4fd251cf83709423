// Finds out when work ends that CUPTI has no record of, as that launched from the device: a memset
// of ours follows the launch call in its stream, and CUPTI times that.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>

#include "collector/inject/kernel_launch.h"
#include "collector/inject/trace/activity_translator.h"

namespace gprof::inject {

// Any thread may call. The launch calls must be recorded ones, which no stream captures.
class EndMarkers {
 public:
  explicit EndMarkers(ActivityTranslator& translator) : translator_(translator) {}

  // Allocates what they need, which the first would else do. False if there can be none.
  bool prepare(CUcontext context) { return word_in(context) != 0; }
  // If true, the call must be marked when it has ended. Kernels that launch work are held till
  // then.
  bool awaits(const DriverCall& call, const CUpti_CallbackData& data);
  void mark(const DriverCall& call, const CUpti_CallbackData& data, CUresult result);
  // For each context, the call whose marker has run last.
  std::set<std::uint32_t> latest_ended();
  void context_ending(CUcontext context);

 private:
  CUdeviceptr word_in(CUcontext context);

  ActivityTranslator& translator_;
  std::mutex mutex_;
  std::map<CUcontext, void*> words_;  // in pinned host memory, which goes with the context
};

}  // namespace gprof::inject
