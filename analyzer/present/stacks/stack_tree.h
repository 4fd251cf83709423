// GPU time and idle time by the host's stacks, for flame graphs. A tree holds its own names, so
// those of ranks, and of two runs, can be put together.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "analyzer/present/stacks/frame_names.h"
#include "analyzer/stats/steps/steps.h"

namespace gprof::analyzer {

struct StackLabel {
  StackRole role = StackRole::kRemark;
  std::string name;  // safe text
  HostPlace place;   // of a frame
};

// What ends at a node, without its callees.
struct StackTime {
  Time time = 0;
  Time before = 0;          // in a difference: the same of the earlier run
  std::uint64_t count = 0;  // of launches, copies and memsets
  Span longest;             // one launch, or one stretch of idle time
  Index op = kNone;         // that launch, in Trace::ops
  bool has_estimates = false;

  void add(const StackTime& more);
};

class StackTree {
 public:
  struct Node {
    Index parent = kNone;
    Index label = 0;
    std::uint32_t depth = 0;
    StackTime own;
  };
  static constexpr Index kRoot = 0;

  StackTree();

  // Each of these adds what is not there yet.
  Index label(StackLabel wanted);
  Index child(Index parent, Index of_label);

  std::vector<StackLabel> labels;
  std::vector<Node> nodes;  // each after its parent

 private:
  std::map<std::tuple<StackRole, std::string, std::string, std::uint32_t>, Index> known_labels_;
  std::unordered_map<std::uint64_t, Index> children_;
};

// Which part of a trace counts. Work that overlaps it counts whole.
struct StackScope {
  std::vector<Span> spans;      // for each of Trace::gpus; empty for the whole run
  std::vector<bool> processes;  // empty for all

  static StackScope during(const Trace& trace, std::optional<Span> window);
  static StackScope steady(const Trace& trace, const Steps& steps);
};

// Both are O(events). The leaves of the first are kernels and copies, without any waiting for the
// kernel before; those of the second are causes. The times of several GPUs add up.
void add_gpu_time(const Trace& trace, const std::vector<std::optional<Time>>& shape_medians,
                  const StackScope& scope, StackTree& tree);
void add_idle_time(const Trace& trace, const StackScope& scope, StackTree& tree);

}  // namespace gprof::analyzer
