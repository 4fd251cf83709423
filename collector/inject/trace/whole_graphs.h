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

// Any thread may call. Each `begins` needs a call_ended(), and returns whether graphs are timed
// whole in that call. One that `would_rather` have that gets it only while no two calls have ever
// overlapped, since they might have to wait for each other.
class WholeGraphs {
 public:
  bool instantiation_begins(bool must, bool would_rather);
  // `made` is null if it failed.
  void instantiation_ended(CUgraphExec made);
  // `correlation` is that of a launch that is to be recorded, or else 0.
  bool call_begins(CUgraphExec graph, std::uint32_t correlation, bool would_rather);
  void call_ended();

  // Once for each record of a graph that must be timed whole.
  bool take_recorded(std::uint32_t correlation);

 private:
  bool enter(std::unique_lock<std::mutex>& lock, bool must, bool would_rather);

  std::mutex mutex_;
  std::condition_variable call_ended_;
  bool is_on_ = false;
  bool have_overlapped_ = false;
  int calls_under_way_ = 0;
  std::set<CUgraphExec> whole_;
  std::set<std::uint32_t> recorded_;
};

}  // namespace gprof::inject
