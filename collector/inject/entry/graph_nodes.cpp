#include "collector/inject/entry/graph_nodes.h"

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <utility>

#include "collector/inject/graph_queries.h"
#include "collector/inject/kernel_launch.h"

namespace gprof::inject {
namespace {

constexpr std::uint64_t kNumberOfNode = UINT32_MAX;  // the bits of its id

struct ClonedNode {
  std::uint64_t first_id;
  std::uint64_t original;
  FrameId frame;
  bool is_destroyed = false;
};
// Those of the graph that this thread is instantiating. Null at other times.
using ClonedNodes = std::unordered_map<CUgraphNode, ClonedNode>;
constinit thread_local ClonedNodes* cloned_nodes = nullptr;

std::uint64_t id_of_node(CUgraphNode node) {
  std::uint64_t id = 0;
  cuda::api().cuptiGetGraphNodeId(node, &id);
  return id;
}

std::uint64_t bytes_of_copy(const CUDA_MEMCPY3D& copy) {
  return copy.WidthInBytes * std::max<std::size_t>(copy.Height, 1) *
         std::max<std::size_t>(copy.Depth, 1);
}

// 0 if it is no copy.
std::uint64_t bytes_of_node(CUgraphNode node) {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  cuda::api().cuGraphNodeGetType(node, &type);
  if (type != CU_GRAPH_NODE_TYPE_MEMCPY) return 0;
  CUDA_MEMCPY3D copy{};
  const bool is_known = cuda::api().cuGraphMemcpyNodeGetParams(node, &copy) == CUDA_SUCCESS;
  return is_known ? bytes_of_copy(copy) : CopySizes::kUnknown;
}

format::NodeStackRecord node_record(std::uint64_t id, FrameId frame, std::uint32_t call = 0) {
  return {static_cast<std::uint32_t>(id >> 32), static_cast<std::uint32_t>(id), frame, call};
}

}  // namespace

FrameId GraphNodes::frame_of(std::uint64_t id) {
  const FrameId* known = frames_.find(hash_of(id));
  return known != nullptr ? *known : 0;
}

void GraphNodes::made(CUgraphNode node, FrameId frame) {
  const std::uint64_t id = id_of_node(node);
  const std::lock_guard lock(mutex_);
  frames_.set(hash_of(id), frame);
}

void GraphNodes::cloned(CUgraphNode node, CUgraphNode original) {
  ClonedNode clone{id_of_node(node), id_of_node(original)};
  const std::lock_guard lock(mutex_);
  clone.frame = frame_of(clone.original);
  frames_.set(hash_of(clone.first_id), clone.frame);
  if (cloned_nodes == nullptr) return;
  // At once: a copy's records have this id, whatever the driver goes on to do with its node.
  if (clone.frame != 0) recorder_.add(node_record(clone.first_id, clone.frame));
  (*cloned_nodes)[node] = clone;
}

void GraphNodes::destroying(CUgraphNode node) {
  if (cloned_nodes != nullptr) {
    // It is kept under a key that no node has, since another may get its address.
    if (auto entry = cloned_nodes->extract(node)) {
      entry.mapped().is_destroyed = true;
      entry.key() = reinterpret_cast<CUgraphNode>(&entry.mapped());
      cloned_nodes->insert(std::move(entry));
    }
  }
  const std::uint64_t id = id_of_node(node);
  const std::lock_guard lock(mutex_);
  frames_.erase(hash_of(id));
}

void GraphNodes::instantiation_begins() {
  cloned_nodes = new ClonedNodes;
}

void GraphNodes::instantiation_ended(const CUpti_CallbackData& data, bool has_succeeded) {
  const std::unique_ptr<ClonedNodes> clones(std::exchange(cloned_nodes, nullptr));
  if (!clones || !has_succeeded) return;
  // Each of these calls begins like this one.
  const auto& call = parameters_of<cuGraphInstantiateWithFlags_params>(data);
  Executable executable{.layout = layout_of(call.hGraph, /*may_have_copies=*/true)};
  const auto is_nested = [&](const auto& entry) {
    return (entry.second.original & ~kNumberOfNode) != executable.layout.graph;
  };
  // Nested nodes have by now got ids in the outer graph.
  const bool has_new_ids = std::ranges::any_of(*clones, is_nested);
  for (const auto& entry : *clones) {
    const ClonedNode& clone = entry.second;
    const std::uint64_t id =
        has_new_ids && !clone.is_destroyed ? id_of_node(entry.first) : clone.first_id;
    if (id != clone.first_id && clone.frame != 0) recorder_.add(node_record(id, clone.frame));
    executable.nodes[clone.original] = {clone.first_id, id, clone.frame, 0, is_nested(entry)};
  }
  for (const auto& [number, bytes] : executable.layout.copies) {
    const auto copy = executable.nodes.find(executable.layout.graph | number);
    if (copy != executable.nodes.end()) copy->second.bytes = bytes;
  }
  const std::lock_guard lock(mutex_);
  executables_[*call.phGraphExec] = std::move(executable);
}

GraphNodes::Layout GraphNodes::layout_of(CUgraph graph, bool may_have_copies) {
  using cuda::api;
  const std::vector<CUgraphNode> nodes = nodes_in(graph);
  if (nodes.empty()) return {};
  Layout layout{id_of_node(nodes.front()) & ~kNumberOfNode};
  std::uint64_t hash = 0;
  for (CUgraphNode node : nodes) {
    const std::uint64_t number = id_of_node(node) & kNumberOfNode;
    hash += hash_of(number);
    if (const std::uint64_t bytes = may_have_copies ? bytes_of_node(node) : 0)
      layout.copies[number] = bytes;
  }
  std::size_t count = 0;
  if (api().cuGraphGetEdges_v2(graph, nullptr, nullptr, nullptr, &count) != CUDA_SUCCESS)
    return layout;
  std::vector<CUgraphNode> ends(2 * count);
  std::vector<CUgraphEdgeData> kinds(count);
  if (count > 0 && api().cuGraphGetEdges_v2(graph, ends.data(), &ends[count], kinds.data(),
                                            &count) != CUDA_SUCCESS) {
    return layout;
  }
  layout.hash = hash;
  for (CUgraphNode end : ends)
    layout.hash = hash_with(layout.hash, id_of_node(end) & kNumberOfNode);
  return layout;
}

void GraphNodes::changed(const DriverCall& call, const CUpti_CallbackData& data, FrameId frame) {
  if (call.name == "cuGraphExecUpdate") return update(data);
  if (call.name == "cuGraphExecDestroy") {
    const std::lock_guard lock(mutex_);
    executables_.erase(parameters_of<CUgraphExec>(data));
  } else if (call.sets_node_before_instantiation()) {
    made(parameters_of<CUgraphNode>(data), frame);
  } else if (call.name.ends_with("NodeSetParams")) {
    set_one(call, data, frame);
  }
}

// If the record is dropped, the old stack must still end here.
void GraphNodes::set(Node& node, FrameId frame, std::uint32_t correlation) {
  if (frame == node.frame) return;
  const std::array both = {node_record(node.id, frame, correlation),
                           node_record(node.first_id, frame, correlation)};
  const auto records = std::span(both).first(node.id == node.first_id ? 1 : 2);
  if (!recorder_.add(records)) {
    frame = 0;
    for (format::NodeStackRecord record : records) {
      record.frame = 0;
      if (node.frame != 0) recorder_.keep(record);
    }
  }
  node.frame = frame;
  node.changed_by = correlation;
}

void GraphNodes::record_all() {
  const std::lock_guard lock(mutex_);
  for (const auto& [handle, executable] : executables_) {
    for (const auto& [original, node] : executable.nodes) {
      if (node.frame == 0 && node.changed_by == 0) continue;
      recorder_.keep(node_record(node.id, node.frame, node.changed_by));
      if (node.first_id != node.id)
        recorder_.keep(node_record(node.first_id, node.frame, node.changed_by));
    }
  }
}

void GraphNodes::resize(Node& node, std::uint64_t bytes, std::uint32_t correlation) {
  if (std::exchange(node.bytes, bytes) == bytes) return;
  sizes_.changed(node.id, correlation, bytes);
  if (node.first_id != node.id) sizes_.changed(node.first_id, correlation, bytes);
}

void GraphNodes::update(const CUpti_CallbackData& data) {
  const auto& call = parameters_of<cuGraphExecUpdate_v2_params>(data);
  std::unique_lock lock(mutex_);
  const auto known = executables_.find(call.hGraphExec);
  if (known == executables_.end()) return;
  Executable& executable = known->second;  // it stays: the program's call is not over
  lock.unlock();
  const Layout layout = layout_of(call.hGraph, !executable.layout.copies.empty());
  lock.lock();
  const bool is_alike = layout.hash != 0 && layout.hash == executable.layout.hash;
  for (auto& [original, node] : executable.nodes) {
    const std::uint64_t number = original & kNumberOfNode;
    const bool is_paired = is_alike && !node.is_nested;
    set(node, is_paired ? frame_of(layout.graph | number) : 0, data.correlationId);
    if (node.bytes == 0 && !node.is_nested) continue;
    const auto copy = is_paired ? layout.copies.find(number) : layout.copies.end();
    resize(node, copy != layout.copies.end() ? copy->second : CopySizes::kUnknown,
           data.correlationId);
  }
}

// Each of these calls begins with the executable graph, and a node of the one that it was made of.
void GraphNodes::set_one(const DriverCall& call, const CUpti_CallbackData& data, FrameId frame) {
  const auto& words = parameters_of<std::array<void*, 3>>(data);
  const std::uint64_t original = id_of_node(static_cast<CUgraphNode>(words[1]));
  const auto* any =
      call.name == "cuGraphExecNodeSetParams" ? static_cast<CUgraphNodeParams*>(words[2]) : nullptr;
  const bool sets_child = call.name == "cuGraphExecChildGraphNodeSetParams" ||
                          (any != nullptr && any->type == CU_GRAPH_NODE_TYPE_GRAPH);
  const CUDA_MEMCPY3D* copy = nullptr;
  if (call.name == "cuGraphExecMemcpyNodeSetParams") copy = static_cast<CUDA_MEMCPY3D*>(words[2]);
  if (any != nullptr && any->type == CU_GRAPH_NODE_TYPE_MEMCPY) copy = &any->memcpy.copyParams;
  const std::lock_guard lock(mutex_);
  const auto known = executables_.find(static_cast<CUgraphExec>(words[0]));
  if (known == executables_.end()) return;
  auto& nodes = known->second.nodes;
  const auto named = nodes.find(original);
  if (named != nodes.end() && !sets_child) {
    if (copy != nullptr) resize(named->second, bytes_of_copy(*copy), data.correlationId);
    return set(named->second, frame, data.correlationId);
  }
  // Which of them have changed is unknown.
  for (auto& [unused, node] : nodes) {
    if (sets_child && !node.is_nested) continue;
    set(node, 0, data.correlationId);
    if (sets_child || copy != nullptr) resize(node, CopySizes::kUnknown, data.correlationId);
  }
}

}  // namespace gprof::inject
