// The time of each CUDA graph, and of each of its nodes.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/analysis.h"

namespace gprof::analyzer {

struct GraphTime {
  std::uint64_t launches = 0;
  Time time = 0;  // without any node's waiting for the one before it
  bool has_estimates = false;

  void add_time(const GpuOp& op, Time more) {
    add_capped(time, more);
    has_estimates = has_estimates || !op.has_true_duration();
  }
};

struct NodeTotal : GraphTime {
  Index example = 0;  // in Trace::ops: its last launch, which is past any warm-up
};

struct GraphTotal : GraphTime {
  Index process = 0;
  std::uint32_t id = 0;
  // As they first ran; never empty. One for each stack of a node, and one for launches timed whole.
  std::vector<NodeTotal> nodes;
  std::size_t node_count = 0;  // none if it was only timed whole
};

// Of the work with a known time that overlaps the window, most time first. O(GPU work).
std::vector<GraphTotal> graph_totals(const Trace& trace, const Analysis& analysis,
                                     std::optional<Span> window);

}  // namespace gprof::analyzer
