#include "collector/inject/stacks/host_stacks.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <memory>
#include <unordered_map>
#include <utility>

#include "collector/inject/own_thread.h"

namespace gprof::inject {
namespace {

constexpr std::uint64_t kShortestPauseNs = 20'000;

struct LoadUnderWay {
  const void* image;
  bool creates_context;
};
constinit thread_local LoadUnderWay under_way{};

struct ClonedNode {
  std::uint64_t first_id;
  FrameId frame;  // 0 once it is destroyed
};
// Those of the graph that this thread is instantiating. Null at other times.
using ClonedNodes = std::unordered_map<CUgraphNode, ClonedNode>;
constinit thread_local ClonedNodes* cloned_nodes = nullptr;

std::uint64_t id_of_node(CUgraphNode node) {
  std::uint64_t id = 0;
  cuda::api().cuptiGetGraphNodeId(node, &id);
  return id;
}

void record_node(Recorder& recorder, std::uint64_t id, FrameId frame) {
  recorder.add(format::NodeStackRecord{static_cast<std::uint32_t>(id >> 32),
                                       static_cast<std::uint32_t>(id), frame});
}

}  // namespace

HostStacks::HostStacks(Session& session)
    : session_(session), pool_(session.recorder()), taker_(session.recorder(), *this) {
  is_constructed_ = true;
}

FrameId HostStacks::of_call(const DriverCall& call, const CUpti_CallbackData& data,
                            std::uint64_t end) {
  const void* what = call.name.data();
  if (call.launches_kernel()) what = KernelLaunch(call, data).handle;
  const std::lock_guard lock(mutex_);
  const std::size_t frames_before = taker_.frames_so_far();
  const FrameId frame = taker_.of_call(reinterpret_cast<Address>(what));
  if (taker_.frames_so_far() != frames_before && now() - end >= kShortestPauseNs) {
    session_.recorder().add_overhead(format::OverheadKind::kTracing, end);
  }
  return frame;
}

void HostStacks::load_begins(const DriverCall& call, const CUpti_CallbackData& data) {
  if (call.kind == CallKind::kCreateContext) {
    under_way.creates_context = true;
  } else if (call.name != "cuModuleLoad" && call.name != "cuLibraryLoadFromFile") {
    under_way.image = parameters_of<std::array<const void*, 2>>(data)[1];
  }
}

void HostStacks::load_ended() {
  under_way = {};
}

CodeSource HostStacks::source_of_module() {
  // A new context takes in modules of all libraries, whoever asked for it.
  if (under_way.creates_context) return {};
  const std::lock_guard lock(mutex_);
  const ModuleLoad load = taker_.module_load(under_way.image);
  const ModuleOrigin origin = origin_of(load);
  return {origin.origin, session_.recorder().intern(origin.file), origin.own_prefix};
}

// A graph that is instantiated or cloned has clones of the nodes, with ids of their own.
void HostStacks::graph_node_changed(CUpti_CallbackId event, const CUpti_GraphData& data) {
  if (cloned_nodes != nullptr && cloned_nodes->contains(data.node))
    cloned_nodes->at(data.node).frame = 0;
  if (session_.capture().has_ended()) return;
  const bool is_clone = event == CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED;
  const std::uint64_t id = id_of_node(data.node);
  const std::uint64_t original = is_clone ? id_of_node(data.originalNode) : 0;
  const std::lock_guard lock(mutex_);
  if (event == CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED) {
    graph_nodes_.set(hash_of(id), taker_.whole());
  } else if (const FrameId* known = is_clone ? graph_nodes_.find(hash_of(original)) : nullptr) {
    const FrameId frame = *known;
    graph_nodes_.set(hash_of(id), frame);
    if (frame == 0 || cloned_nodes == nullptr) return;
    // At once: a copy's records have this id, whatever the driver goes on to do with its node.
    record_node(session_.recorder(), id, frame);
    (*cloned_nodes)[data.node] = {id, frame};
  } else {
    graph_nodes_.erase(hash_of(id));
  }
}

void HostStacks::instantiation_begins() {
  cloned_nodes = new ClonedNodes;
}

// The nodes of child graphs and of conditional bodies have by now got ids in the outer graph.
void HostStacks::instantiation_ended(bool has_succeeded) {
  const std::unique_ptr<ClonedNodes> nodes(std::exchange(cloned_nodes, nullptr));
  if (!nodes || nodes->empty() || !has_succeeded) return;
  const bool is_flat = std::ranges::all_of(*nodes, [&](const auto& entry) {
    return entry.second.first_id >> 32 == nodes->begin()->second.first_id >> 32;
  });
  if (is_flat) return;
  for (const auto& [node, clone] : *nodes) {
    if (clone.frame != 0) record_node(session_.recorder(), id_of_node(node), clone.frame);
  }
}

// The thread that has the mutex may have been stopped, or be exiting from a signal handler.
std::unique_lock<BriefLock> HostStacks::lock_if_recording() {
  if (!session_.capture().on()) return {};
  return {mutex_, std::chrono::milliseconds(100)};
}

void HostStacks::poll() {
  if (const auto lock = lock_if_recording()) pool_.record_old();
}

void HostStacks::program_is_ending() {
  if (const auto lock = lock_if_recording()) pool_.record_all();
}

template <class Work>
void HostStacks::for_torch(const Work& work) noexcept {
  // A forked child has the hooks, and may have the mutex locked for good.
  if (!is_constructed_ || Session::if_started() != &session_ || session_.capture().has_ended()) {
    return;
  }
  // So may this thread, if a signal handler has interrupted us.
  if (call_depth > 0) return;
  const OwnCalls own_calls;
  guarded([&] {
    const std::lock_guard lock(mutex_);
    work();
  });
}

void HostStacks::node_made(NodeNumber node) noexcept {
  for_torch([&] { taker_.node_made(node); });
}

void HostStacks::backward_called(std::uint64_t thread) noexcept {
  for_torch([&] { taker_.backward_called(thread); });
}

void HostStacks::block_changed(Address block, std::int64_t bytes, int device) noexcept {
  for_torch([&] {
    if (bytes < 0) return pool_.released(block, session_.capture().on());
    pool_.expect(block);
    pool_.allocated({now(), block, static_cast<std::uint64_t>(bytes), taker_.of_line(),
                     static_cast<std::uint16_t>(device)});
  });
}

void HostStacks::block_refused(std::int64_t bytes, int device) noexcept {
  for_torch([&] {
    if (!session_.capture().on()) return;
    pool_.record_all();
    session_.recorder().add(format::PoolRecord{now(), 0, static_cast<std::uint64_t>(bytes),
                                               taker_.of_line(), static_cast<std::uint16_t>(device),
                                               format::PoolEvent::kRefuse});
  });
}

}  // namespace gprof::inject
