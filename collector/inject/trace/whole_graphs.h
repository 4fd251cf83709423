// Has CUPTI time some graphs as a whole, in place of their nodes.
//
// That is one switch for the process, and a graph that was instantiated with it off crashes a
// launch with it on. So it is set for each call, as that call's graph needs it.
#pragma once

#include <condition_variable>
#include <mutex>
#include <set>

#include "collector/cuda/api.h"
#include "collector/inject/trace/code_facts.h"

namespace gprof::inject {

// CUPTI's timing of nodes crashes a graph in which a kernel launches kernels, with an illegal
// instruction. Its context must be current.
bool must_be_traced_whole(CUgraph graph, CodeFacts& facts);

// Any thread may call. Each `begins` needs a call_ended().
class WholeGraphs {
 public:
  void instantiation_begins(bool whole);
  // `made` is null if it failed.
  void instantiation_ended(CUgraphExec made);
  // `correlation` is that of a launch that is to be recorded, or else 0.
  void call_begins(CUgraphExec graph, std::uint32_t correlation);
  void call_ended();

  // Once for each record.
  bool take_recorded(std::uint32_t correlation);

 private:
  void enter(std::unique_lock<std::mutex>& lock, bool whole);

  std::mutex mutex_;
  std::condition_variable call_ended_;
  bool is_on_ = false;
  int calls_under_way_ = 0;
  std::set<CUgraphExec> whole_;
  std::set<std::uint32_t> recorded_;
};

}  // namespace gprof::inject
