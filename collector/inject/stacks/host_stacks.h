// Records who asked for what: the stacks of calls, of graphs' nodes and of PyTorch's blocks, and
// where each module came from.
#pragma once

#include <mutex>

#include "collector/inject/kernel_launch.h"
#include "collector/inject/session.h"
#include "collector/inject/stacks/brief_lock.h"
#include "collector/inject/stacks/pool_book.h"
#include "collector/inject/stacks/stack_taker.h"
#include "collector/inject/trace/code_facts.h"

namespace gprof::inject {

// Any thread may call. Never destroyed: PyTorch calls it until the process is gone.
class HostStacks final : TorchListener {
 public:
  explicit HostStacks(Session& session);

  struct CallEnd {
    std::uint64_t time;
    bool needs_stack;
    bool has_launched;
  };
  // For each call that is recorded. Returns its stack, if it needs one.
  FrameId call_ended(const DriverCall& call, const CUpti_CallbackData& data, CallEnd end);

  // Around each call that loads code.
  static void load_begins(const DriverCall& call, const CUpti_CallbackData& data);
  static void load_ended();
  // For the module that is being loaded on this thread.
  CodeSource source_of_module();

  // For a graph's node that this thread is making or setting.
  FrameId whole_stack();

  // These are for the recorder's thread.
  void poll();
  void program_is_ending();

 private:
  void node_made(NodeNumber node) noexcept override;
  void backward_called(std::uint64_t thread) noexcept override;
  void block_changed(Address block, std::int64_t bytes, int device) noexcept override;
  void block_refused(std::int64_t bytes, std::uint64_t reserved, int device) noexcept override;

  static void wait_for_readers();
  [[nodiscard]] bool may_work() const;
  template <class Work>
  void for_torch(const Work& work) noexcept;
  std::unique_lock<BriefLock> update_pool();

  Session& session_;
  std::atomic<bool> is_constructed_ = false;  // the hooks are set before that
  // It is never held over a call of CUDA, Python or PyTorch.
  BriefLock mutex_;
  // A block's change is timed just after the call or the change before it.
  std::uint64_t latest_time_ = now();
  PoolChanges changes_;
  StackTaker taker_;

  BriefLock pool_mutex_;  // taken before the other
  PoolChanges spare_changes_;
  PoolBook pool_;
};

}  // namespace gprof::inject
