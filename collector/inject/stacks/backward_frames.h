// Ties each node of a backward pass to the stack that made it in the forward pass.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "collector/inject/stacks/frame_tree.h"
#include "collector/inject/stacks/torch_hooks.h"

namespace gprof::inject {

// One thread at a time.
class BackwardFrames {
 public:
  explicit BackwardFrames(FrameTree& tree) : tree_(tree) {}

  void node_made(NodeNumber node, FrameId frame);
  void backward_called(std::uint64_t thread, FrameId frame);

  // Where the node was made. One that no line makes, such as AccumulateGrad, or that has been
  // forgotten, belongs to the call of backward().
  FrameId caller_of(std::optional<NodeNumber> node);
  [[nodiscard]] FrameId latest_backward_call() const { return latest_call_; }

  // That of its C++ class, such as AddmmBackward0. Its own name() may take the GIL.
  format::StringId name_of(const void* node);

 private:
  struct Made {
    std::uint64_t key = 0;
    FrameId frame = 0;
  };

  Made& slot_of(NodeNumber node);

  FrameTree& tree_;
  std::vector<Made> latest_nodes_;
  HashTable<FrameId> calls_{1 << 10};  // the latest of each thread
  FrameId latest_call_ = 0;
  HashTable<format::StringId> names_{1 << 12};  // by vtable
};

}  // namespace gprof::inject
