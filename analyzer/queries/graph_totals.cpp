#include "analyzer/queries/graph_totals.h"

#include <algorithm>
#include <map>

#include "analyzer/queries/navigation.h"

namespace gprof::analyzer {

std::vector<GraphTotal> graph_totals(const Trace& trace, const Analysis& analysis,
                                     std::optional<Span> window) {
  std::vector<GraphTotal> graphs;
  std::map<std::pair<Index, std::uint32_t>, std::size_t> known_graphs;  // by process and id
  // For each of Trace::graph_nodes, its graph and its place in that.
  std::vector<std::pair<std::size_t, std::size_t>> places(trace.graph_nodes.size(), {SIZE_MAX, 0});
  for (Index row = 0; row < trace.ops.size(); ++row) {
    const GpuOp& op = trace.ops[row];
    if (op.graph_node == kNone || !is_during(op.span, window)) continue;
    const std::optional<Time> recorded = gpu_time(trace, op, analysis.shape_medians);
    if (!recorded) continue;
    auto& [graph, place] = places[op.graph_node];
    if (graph == SIZE_MAX) {
      const std::pair key(trace.context_of(op).process, trace.graph_nodes[op.graph_node].graph);
      graph = known_graphs.try_emplace(key, graphs.size()).first->second;
      if (graph == graphs.size()) graphs.push_back({{}, key.first, key.second});
      place = graphs[graph].nodes.size();
      graphs[graph].nodes.emplace_back();
    }
    NodeTotal& node = graphs[graph].nodes[place];
    const Time time = std::max<Time>(*recorded - trace.waiting_of(op), 0);
    node.example = row;
    ++node.launches;
    node.add_time(op, time);
    graphs[graph].add_time(op, time);
  }
  for (GraphTotal& graph : graphs) {
    // A node has a row for each stack that it had.
    std::map<std::uint32_t, std::uint64_t> launches;
    std::uint64_t whole = 0;
    for (const NodeTotal& node : graph.nodes) {
      if (trace.is_whole_graph(trace.ops[node.example])) {
        whole += node.launches;
        continue;
      }
      std::uint64_t& own = launches[trace.graph_nodes[trace.ops[node.example].graph_node].node];
      graph.launches = std::max(graph.launches, own += node.launches);
    }
    graph.launches += whole;
    graph.node_count = launches.size();
  }
  std::ranges::stable_sort(graphs, std::greater(), &GraphTotal::time);
  return graphs;
}

}  // namespace gprof::analyzer
