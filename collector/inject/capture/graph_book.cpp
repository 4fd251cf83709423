#include "collector/inject/capture/graph_book.h"

#include <algorithm>

namespace gprof::inject {
namespace {

// Each call that sets one node's parameters begins like this.
struct NodeChange {
  CUgraphExec executable;
  CUgraphNode node;
  const void* parameters;
};

// The first version of these parameters ends before `kern`, and always has a function.
CUDA_KERNEL_NODE_PARAMS kernel_parameters(const void* given) {
  CUDA_KERNEL_NODE_PARAMS parameters{};
  std::memcpy(&parameters, given, sizeof(CUDA_KERNEL_NODE_PARAMS_v1));
  if (parameters.func == nullptr) std::memcpy(&parameters, given, sizeof parameters);
  return parameters;
}

// Nothing if the change is of another kind.
std::optional<GraphNode> changed_node(GraphReader reader, std::string_view call,
                                      const void* given) {
  std::optional<CUgraphNodeType> type;
  if (call == "cuGraphExecKernelNodeSetParams") type = CU_GRAPH_NODE_TYPE_KERNEL;
  if (call == "cuGraphExecMemcpyNodeSetParams") type = CU_GRAPH_NODE_TYPE_MEMCPY;
  if (call == "cuGraphExecMemsetNodeSetParams") type = CU_GRAPH_NODE_TYPE_MEMSET;
  if (call == "cuGraphExecNodeSetParams") {
    const auto& any = *static_cast<const CUgraphNodeParams*>(given);
    type = any.type;
    given = type == CU_GRAPH_NODE_TYPE_MEMCPY ? static_cast<const void*>(&any.memcpy.copyParams)
                                              : &any.kernel;  // the others all lie there
  }
  if (type == CU_GRAPH_NODE_TYPE_KERNEL) return reader.kernel_node(kernel_parameters(given), {});
  if (type == CU_GRAPH_NODE_TYPE_MEMCPY) {
    return GraphReader::copy_node(*static_cast<const CUDA_MEMCPY3D*>(given));
  }
  if (type == CU_GRAPH_NODE_TYPE_MEMSET) {
    return GraphReader::memset_node(*static_cast<const CUDA_MEMSET_NODE_PARAMS*>(given));
  }
  return std::nullopt;
}

CUgraph new_child(std::string_view call, const void* given) {
  if (call == "cuGraphExecChildGraphNodeSetParams") {
    return static_cast<CUgraph>(const_cast<void*>(given));
  }
  const auto* any = static_cast<const CUgraphNodeParams*>(given);
  const bool sets_child =
      call == "cuGraphExecNodeSetParams" && any->type == CU_GRAPH_NODE_TYPE_GRAPH;
  return sets_child ? any->graph.graph : nullptr;
}

}  // namespace

void GraphBook::call_ended(const DriverCall& call, const CUpti_CallbackData& data) {
  if (call.kind == CallKind::kInstantiateGraph) {
    const auto& made = parameters_of<cuGraphInstantiateWithFlags_params>(data);
    forget(*made.phGraphExec);
    return set_nodes(*made.phGraphExec, reader_in(data.context).read(made.hGraph));
  }
  if (call.name == "cuGraphAddNode") return node_added(data);
  if (call.name == "cuGraphExecDestroy") return forget(parameters_of<CUgraphExec>(data));
  if (call.name != "cuGraphExecUpdate") return change_node(call, data);
  const auto& change = parameters_of<cuGraphExecUpdate_v2_params>(data);
  update(change.hGraphExec, change.hGraph, data.context);
}

GraphReader GraphBook::reader_in(CUcontext context) {
  return {classes_, context, [this](CUgraphNode node) {
            const std::lock_guard lock(mutex_);
            return bodies_[node];
          }};
}

// Every conditional node is made here, since a graph that has one can't be copied.
void GraphBook::node_added(const CUpti_CallbackData& data) {
  const bool has_edge_data = std::string_view(data.functionName).ends_with("_v2");
  const auto* words = static_cast<void* const*>(data.functionParams);
  const auto& made = *static_cast<const CUgraphNodeParams*>(words[has_edge_data ? 5 : 4]);
  if (made.type != CU_GRAPH_NODE_TYPE_CONDITIONAL) return;
  const CUgraph* bodies = made.conditional.phGraph_out;
  const std::lock_guard lock(mutex_);
  bodies_[*static_cast<CUgraphNode*>(words[0])].assign(bodies, bodies + made.conditional.size);
}

void GraphBook::forget(CUgraphExec executable) {
  const std::lock_guard lock(mutex_);
  graphs_.erase(executable);
}

void GraphBook::set_nodes(CUgraphExec executable, std::vector<GraphNode> nodes) {
  const std::lock_guard lock(mutex_);
  Graph& graph = graphs_[executable];
  graph.nodes = std::move(nodes);
  graph.summary = nullptr;
  graph.positions.clear();
  for (std::size_t position = 0; position < graph.nodes.size(); ++position) {
    graph.positions.emplace(graph.nodes[position].handle, position);
  }
}

// Some programs do this before every launch, and reading all nodes each time would slow them.
void GraphBook::update(CUgraphExec executable, CUgraph from, CUcontext context) {
  std::unique_lock lock(mutex_);
  const std::uint64_t updates = ++graphs_[executable].updates;
  lock.unlock();
  set_nodes(executable, {});
  if (is_looked_at(updates)) set_nodes(executable, reader_in(context).read(from));
}

void GraphBook::change_node(const DriverCall& call, const CUpti_CallbackData& data) {
  const auto& change = parameters_of<NodeChange>(data);
  const bool switches = call.name == "cuGraphNodeSetEnabled";
  std::vector<GraphNode> fresh;
  if (!switches) {
    GraphReader reader = reader_in(data.context);
    if (CUgraph child = new_child(call.name, change.parameters)) fresh = reader.read(child);
    if (auto node = changed_node(reader, call.name, change.parameters)) fresh.push_back(*node);
    if (fresh.empty()) return;
  }

  const std::lock_guard lock(mutex_);
  Graph& graph = graphs_[change.executable];
  graph.summary = nullptr;
  // After an update from another graph, the program still names nodes by those of the first.
  if (graph.positions.count(change.node) != std::max<std::size_t>(fresh.size(), 1)) {
    graph.nodes.clear();
    graph.positions.clear();
  }
  auto next = fresh.begin();
  for (auto [entry, end] = graph.positions.equal_range(change.node); entry != end; ++entry) {
    GraphNode& node = graph.nodes[entry->second];
    if (switches) {
      node.enabled = parameters_of<cuGraphNodeSetEnabled_params>(data).isEnabled != 0;
      continue;
    }
    next->handle = node.handle;
    next->id = node.id;
    next->enabled = node.enabled;
    next->step.launch.cluster = node.step.launch.cluster;
    next->step.launch.cooperative = node.step.launch.cooperative;
    node = std::move(*next++);
  }
}

GraphBook::Launch GraphBook::launched(CUgraphExec executable) {
  const std::lock_guard lock(mutex_);
  const auto found = graphs_.find(executable);
  if (found == graphs_.end() || found->second.nodes.empty()) return {};
  Graph& graph = found->second;
  bool is_new = false;
  if (!graph.summary) {
    auto summary = std::make_shared<GraphSummary>();
    for (const GraphNode& node : graph.nodes) {
      summary->may_wait |= node.enabled && node.may_wait;
      summary->has_bodies |= node.is_conditional;
      if (!node.enabled || node.launch_class == nullptr) continue;
      summary->add(node.id, *node.launch_class);
      summary->prints |= node.launch_class->kernel->code.traits.prints;
      is_new |= node.launch_class->launches++ == 0;
    }
    graph.summary = std::move(summary);
  }
  return {graph.summary, ++graph.launches, is_new};
}

std::vector<LaunchClass*> GraphBook::wanted_classes(CUgraphExec executable) {
  std::set<LaunchClass*> classes;
  const std::lock_guard lock(mutex_);
  for (const GraphNode& node : graphs_[executable].nodes) {
    const bool runs = node.enabled && node.launch_class != nullptr;
    if (runs && node.launch_class->kernel->is_wanted) classes.insert(node.launch_class);
  }
  return {classes.begin(), classes.end()};
}

Draft GraphBook::draft_of(CUgraphExec executable, CUcontext context) {
  Draft draft{context, {.is_graph = true}};
  std::set<LaunchClass*> classes;
  const std::lock_guard lock(mutex_);
  for (const GraphNode& node : graphs_[executable].nodes) {
    if (!node.enabled) continue;
    draft.capture.inexact |= !node.can_run_again;
    if (node.allocation.address != 0) draft.capture.regions.push_back(node.allocation);
    const store::Step& step = node.step;
    if (step.launch.kernel.empty() && step.copy.empty() && step.memset.empty()) continue;
    draft.capture.steps.push_back(step);
    if (!step.launch.kernel.empty() && classes.insert(node.launch_class).second) {
      draft.classes.push_back(node.launch_class);
    }
  }
  return draft;
}

}  // namespace gprof::inject
