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

  // For the call that has just ended, at `end`.
  FrameId of_call(const DriverCall& call, const CUpti_CallbackData& data, std::uint64_t end);

  // Around each call that loads code.
  static void load_begins(const DriverCall& call, const CUpti_CallbackData& data);
  static void load_ended();
  // For the module that is being loaded on this thread.
  CodeSource source_of_module();

  void graph_node_changed(CUpti_CallbackId event, const CUpti_GraphData& data);
  // Around each call that instantiates a graph.
  static void instantiation_begins();
  void instantiation_ended(bool has_succeeded);

  // These are for the recorder's thread.
  void poll();
  void program_is_ending();

 private:
  void node_made(NodeNumber node) noexcept override;
  void backward_called(std::uint64_t thread) noexcept override;
  void block_changed(Address block, std::int64_t bytes, int device) noexcept override;
  void block_refused(std::int64_t bytes, int device) noexcept override;

  std::unique_lock<BriefLock> lock_if_recording();
  template <class Work>
  void for_torch(const Work& work) noexcept;

  Session& session_;
  std::atomic<bool> is_constructed_ = false;  // the hooks are set before that
  // It is never held over a call of CUDA, Python or PyTorch.
  BriefLock mutex_;
  PoolBook pool_;
  HashTable<FrameId> graph_nodes_{1 << 20};  // by CUPTI's id
  StackTaker taker_;
};

}  // namespace gprof::inject
