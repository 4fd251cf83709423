// All the call stacks of a process, as one tree in which each frame is recorded once.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "collector/inject/recorder.h"
#include "collector/inject/stacks/unwinder.h"

namespace gprof::inject {

using FrameId = std::uint32_t;  // stands for the whole stack down to that frame; 0 for none

// One thread at a time.
class FrameTree {
 public:
  // That takes 32 MiB.
  static constexpr std::size_t kMostFrames = 1 << 20;

  explicit FrameTree(Recorder& recorder) : recorder_(recorder) {}

  // `frame` has no id yet. Once the tree is full, a new stack gets 0.
  FrameId add(format::FrameRecord frame);
  // The innermost is first.
  FrameId add(FrameId caller, std::span<const NativeFrame> frames);
  format::StringId intern(std::string_view text);

  [[nodiscard]] std::size_t size() const { return ids_.size(); }

 private:
  Recorder& recorder_;
  HashTable<FrameId> ids_{kMostFrames};
  HashTable<FrameId> native_stacks_{1 << 16};  // saves a search for each frame
  bool has_overflowed_ = false;
};

}  // namespace gprof::inject
