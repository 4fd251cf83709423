// Takes the calling thread's stack, and gives it one id.
//
// A stack is the Python frames and then the native frames inside the innermost of them. In a
// backward pass, it goes on from where the node was made.
#pragma once

#include <cstdint>

#include "collector/inject/stacks/backward_frames.h"
#include "collector/inject/stacks/code_origin.h"
#include "collector/inject/stacks/known_calls.h"
#include "collector/inject/stacks/python_stacks.h"

namespace gprof::inject {

// One thread at a time.
class StackTaker {
 public:
  StackTaker(Recorder& recorder, TorchListener& listener);

  // `what` tells apart the calls that one line may make, such as launches of different kernels.
  FrameId of_call(std::uint64_t what);
  FrameId whole();
  // Without native frames where there are Python's, which is much quicker.
  FrameId of_line();

  void node_made(NodeNumber node) { backward_.node_made(node, of_line()); }
  void backward_called(std::uint64_t thread);

  // `image` is what the driver was given, if this is that call.
  ModuleLoad module_load(const void* image);

  [[nodiscard]] const python::OwnInterpreter& interpreter() const { return python_.interpreter(); }
  [[nodiscard]] std::size_t frames_so_far() const { return tree_.size(); }

 private:
  // A stack up to its native frames, and the role of the binary at which those end.
  struct Line {
    FrameId frame = 0;
    Binary::Role native_end = Binary::Role::kOther;
  };

  Line line_here();
  void meet(Binary& binary);
  void tell_of_torch(const char* problem);

  Recorder& recorder_;
  FrameTree tree_;
  PythonStacks python_;
  BackwardFrames backward_;
  TorchHooks torch_;
  Unwinder unwinder_;
  KnownCalls calls_;
  Address interpreter_ = 0;  // an address in its binary
  std::vector<const char*> problems_told_;
};

}  // namespace gprof::inject
