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

  // Its caller is where the node was made. One that no line makes, such as AccumulateGrad, or that
  // has been forgotten, belongs to the call of backward(). Without `name`, it has that of its C++
  // class, such as AddmmBackward0: its own name() may take the GIL.
  FrameId frame_of(const void* node, std::optional<NodeNumber> number, format::StringId name);
  [[nodiscard]] FrameId latest_backward_call() const { return latest_call_; }

 private:
  struct Made {
    std::uint64_t key = 0;
    FrameId frame = 0;
  };

  Made& slot_of(NodeNumber node);
  FrameId caller_of(std::optional<NodeNumber> node);

  FrameTree& tree_;
  std::vector<Made> latest_nodes_;
  HashTable<FrameId> calls_{1 << 10};  // the latest of each thread
  FrameId latest_call_ = 0;
  HashTable<FrameId> frames_{1 << 16};  // by the caller, the vtable and the name
};

}  // namespace gprof::inject
