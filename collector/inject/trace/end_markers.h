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

// For each context, the last call whose marker of either kind has run.
struct MarkedCalls {
  std::set<std::uint32_t> started;
  std::set<std::uint32_t> ended;
};

// Any thread may call. The launch calls must be recorded ones, which no stream captures.
class EndMarkers {
 public:
  explicit EndMarkers(ActivityTranslator& translator) : translator_(translator) {}

  // Allocates what they need, which the first would else do. False if there can be none.
  bool prepare(CUcontext context) { return words_in(context) != nullptr; }
  // If true, the call must be marked when it has ended. Kernels that launch work are held till
  // then.
  bool awaits(const DriverCall& call, const CUpti_CallbackData& data);
  void mark(const DriverCall& call, const CUpti_CallbackData& data, CUresult result);
  // Before a graph's launch, to show when its stream was free.
  void mark_start(const DriverCall& call, const CUpti_CallbackData& data);
  MarkedCalls latest();
  void context_ending(CUcontext context);

 private:
  // What the markers write to, in pinned host memory, which goes with its context.
  struct Words {
    std::uint32_t started = ActivityTranslator::kMarkerMask;  // of no call
    std::uint32_t ended = ActivityTranslator::kMarkerMask;
  };

  void set(std::uint32_t* word, const DriverCall& call, const CUpti_CallbackData& data);
  Words* words_in(CUcontext context);

  ActivityTranslator& translator_;
  std::mutex mutex_;
  std::map<CUcontext, Words*> words_;
};

}  // namespace gprof::inject
