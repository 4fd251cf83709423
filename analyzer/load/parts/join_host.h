// Puts what is known of a process's host into the trace: stacks, samples and memory by line.
#pragma once

#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "analyzer/load/parts/frame_tree.h"

namespace gprof::analyzer {

// For the trace's last process. Its configs are in the trace, its calls are linked, and none of its
// events has moved there yet.
class HostJoiner {
 public:
  // The first part is its own, and the others are those with a HostInfo.
  HostJoiner(std::span<Part* const> parts, Trace& trace, TextTable& texts);

  void join_origins();
  void join_stacks();
  // It adds to the part's threads. Returns the child, by thread id, of those that have one.
  std::unordered_map<std::uint32_t, std::uint32_t> join_samples();
  // After join_stacks(). `gpu` gives the position of the one with an ordinal.
  void join_blocks(const std::function<Index(std::uint32_t)>& gpu);

  // One for each of the part's graph nodes and each stack that it had. It numbers the ops' anew.
  std::vector<GraphNode> graph_nodes();

 private:
  const std::span<Part* const> parts_;
  Part& part_;
  Trace& trace_;
  FrameTree tree_;
};

// After all processes: sets Kernel::operation.
void name_operations(Trace& trace);

// The collector takes the kernels of a statically linked library for the program's, since one
// binary holds both. They are those that were launched below one of its entry points.
void find_linked_kernels(Trace& trace);

}  // namespace gprof::analyzer
