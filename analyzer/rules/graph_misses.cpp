#include "analyzer/rules/graph_misses.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "analyzer/rules/run_facts.h"

namespace gprof::analyzer {
namespace {

constexpr std::uint64_t kLeastEagerPasses = 3;  // fewer may warm up another graph
constexpr std::uint64_t kLeastNodesMissed = 4;

struct CapturedCode {
  std::set<Index> lines;                                           // with their callers
  std::map<std::uint32_t, std::map<Index, std::uint64_t>> graphs;  // kernel nodes by line
  std::set<Index> kernels;
  Time first_launch = kNoTime;

  // Of the graph that has most nodes from those lines, if they are half of it. So a helper that
  // is used both inside a graph and beside it misses nothing.
  [[nodiscard]] std::uint64_t nodes_from(const std::set<Index>& wanted) const {
    std::uint64_t most = 0;
    for (const auto& [graph, by_line] : graphs) {
      std::uint64_t all = 0;
      std::uint64_t found = 0;
      for (const auto& [line, nodes] : by_line) {
        all += nodes;
        if (wanted.contains(line)) found += nodes;
      }
      if (2 * found >= all) most = std::max(most, found);
    }
    return most;
  }
};

CapturedCode captured_code(const RunFacts& run) {
  const Trace& trace = run.trace;
  CapturedCode code;
  std::vector<bool> seen(trace.graph_nodes.size());
  for (const GpuOp& op : trace.ops) {
    if (op.graph_node == kNone || op.kind != OpKind::kKernel || seen[op.graph_node]) continue;
    seen[op.graph_node] = true;
    const GraphNode& node = trace.graph_nodes[op.graph_node];
    const std::vector<Index> path = run.frames.lines(node.frame);
    if (path.empty()) continue;
    if (code.first_launch == kNoTime) code.first_launch = op.span.start;
    code.lines.insert(path.begin(), path.end());
    code.kernels.insert(trace.kernel_index_of(op));
    ++code.graphs[node.graph][path.front()];
  }
  return code;
}

// The innermost line that no capture went through; kNone unless its callees are captured code.
Index eager_caller(const RunFacts& run, const CapturedCode& code, Index stack) {
  const std::vector<Index> path = run.frames.lines(stack);
  if (path.empty() || !code.lines.contains(path.front())) return kNone;
  const auto outside =
      std::ranges::find_if(path, [&](Index line) { return !code.lines.contains(line); });
  if (outside != path.end()) return *outside;
  // A framework captures and falls back behind one line.
  const Index compiled_at = run.frames.compiled_at(stack);
  return compiled_at != kNone ? compiled_at : path.front();
}

}  // namespace

std::vector<GraphMiss> graph_misses(const RunFacts& run) {
  const Trace& trace = run.trace;
  if (trace.graph_nodes.empty() || trace.frames.empty()) return {};
  const CapturedCode code = captured_code(run);
  if (code.lines.empty()) return {};

  std::unordered_map<Index, Index> callers;  // by stack
  std::map<Index, GraphMiss> by_caller;
  std::map<Index, std::set<Index>> lines;              // by caller
  std::map<Index, std::uint64_t> of_captured_kernels;  // launches, likewise
  run.for_each_op([&](const GpuOp& op, Index row, std::optional<Time> gap) {
    if (op.graph_node != kNone || op.kind != OpKind::kKernel || op.span.start < code.first_launch)
      return;
    const Index stack = trace.stack_of(op);
    const auto [caller, is_new] = callers.try_emplace(stack);
    if (is_new) caller->second = eager_caller(run, code, stack);
    if (caller->second == kNone) return;
    if (is_new) lines[caller->second].insert(run.frames.line(stack));
    GraphMiss& miss = by_caller[caller->second];
    ++miss.launches;
    if (code.kernels.contains(trace.kernel_index_of(op))) ++of_captured_kernels[caller->second];
    add_capped(miss.running, op.span.duration());
    if (!gap || *gap > kLongestIssueGap) return;
    miss.idle += *gap;
    miss.ops.push_back(row);
  });

  std::vector<GraphMiss> misses;
  for (auto& [caller, miss] : by_caller) {
    miss.stack = caller;
    miss.nodes = code.nodes_from(lines[caller]);
    // One helper may launch all of a program's kernels. Another size changes only some of them.
    if (of_captured_kernels[caller] < miss.launches / 4) continue;
    // Large kernels, as in a prompt's first pass, keep the GPU busy without a graph.
    if (miss.nodes >= kLeastNodesMissed && miss.launches >= kLeastEagerPasses * miss.nodes &&
        miss.idle > miss.running / 4) {
      misses.push_back(std::move(miss));
    }
  }
  return misses;
}

}  // namespace gprof::analyzer
