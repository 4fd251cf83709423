// What a stack says about how a framework came to do some work.
#pragma once

#include <cstdint>
#include <vector>

#include "analyzer/model/trace.h"
#include "analyzer/stats/kinds/work_kind.h"

namespace gprof::analyzer {

// Whose Python called the operator. Each later one leaves the user less to change.
enum class Author : std::uint8_t {
  kUser,     // their own line, at most through a thin wrapper such as torch.nn.functional
  kTorch,    // one of its modules, optimizers or compilers
  kPackage,  // another installed package, such as one of ready-made models
};

struct StackFacts {
  Index user = kNone;  // in Trace::frames
  // The rest, but for `in_optimizer`, is about the frames inside that one.
  Index called = 0;  // the outermost operator or node of autograd, in Trace::texts
  WorkKind operator_kind = WorkKind::kOther;  // a convolution or attention
  Author author = Author::kUser;
  bool is_backward = false;
  bool in_optimizer = false;
};

class Stacks {
 public:
  explicit Stacks(const Trace& trace);  // O(frames)

  [[nodiscard]] const StackFacts& of(Index frame) const {
    return frame == kNone ? none_ : facts_[frame];
  }
  [[nodiscard]] const StackFacts& of(const GpuOp& op) const { return of(trace_.stack_of(op)); }

  // Whether the program uses PyTorch, and this stack is not that of its user's native code.
  [[nodiscard]] bool is_pytorch(const StackFacts& stack) const;

 private:
  const Trace& trace_;
  std::vector<StackFacts> facts_;
  StackFacts none_;
  bool uses_pytorch_ = false;
};

}  // namespace gprof::analyzer
