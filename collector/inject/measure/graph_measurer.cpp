#include "collector/inject/measure/graph_measurer.h"

#include <algorithm>
#include <bit>

#include "collector/cuda/cupti_faults.h"
#include "collector/inject/measure/readings.h"

namespace gprof::inject {
namespace {

using cuda::api;

// Every spelling of these calls begins with the same arguments.
const cuGraphInstantiateWithFlags_params& instantiation_of(const CUpti_CallbackData& data) {
  return *static_cast<const cuGraphInstantiateWithFlags_params*>(data.functionParams);
}

CUgraphExec graph_of(const CUpti_CallbackData& data) {
  return *static_cast<const CUgraphExec*>(data.functionParams);
}

}  // namespace

void warn_of_lost_graph_launch(Session& session) {
  const std::string message =
      "THE RESULTS OF THIS RUN CAN'T BE TRUSTED. A graph was launched during a measurement, and "
      "may not have run. Run again with --mode trace.";
  session.recorder().store(format::Notice{"graph-launch-lost", message});
  tell_user(message);
}

class GraphMeasurer::Instantiation final : public Measurement {
 public:
  Instantiation(GraphMeasurer& owner, const CUpti_CallbackData& data, std::vector<Node> nodes)
      : owner_(owner),
        made_(instantiation_of(data).phGraphExec),
        graph_{data.context, std::move(nodes)},
        reading_(owner.tools_, data.context, graph_.nodes.front().key.device) {}

  std::optional<Reason> finish(bool call_succeeded) override {
    const auto failure = reading_.stop(generous_limit(owner_.tools_.bench.budget())).failure;
    owner_.explain(graph_.nodes, failure.value_or(reason_for(Obstacle::kGraphLaunchedOnce)));
    if (call_succeeded && !failure) {
      const std::lock_guard lock(owner_.mutex_);
      owner_.prepared_.insert_or_assign(*made_, std::move(graph_));
    }
    return std::nullopt;
  }

 private:
  GraphMeasurer& owner_;
  const CUgraphExec* made_;
  Graph graph_;
  SourceReading reading_;
};

class GraphMeasurer::Launch final : public Measurement {
 public:
  Launch(GraphMeasurer& owner, const CUpti_CallbackData& data, std::vector<Node> nodes)
      : owner_(owner),
        tools_(owner.tools_),
        correlation_(data.correlationId),
        nodes_(std::move(nodes)),
        reading_(tools_, data.context, nodes_.front().key.device) {
    const std::lock_guard lock(owner.mutex_);
    owner.prepared_.erase(graph_of(data));
    tools_.translator.begin_instrumented(correlation_);
  }

  std::optional<Reason> finish(bool call_succeeded) override {
    const SourceReading::Counts counts = reading_.stop(generous_limit(tools_.bench.budget()));
    tools_.translator.end_instrumented(correlation_);
    if (!call_succeeded || counts.failure) {
      owner_.explain(nodes_, counts.failure.value_or(reason_for(Obstacle::kLaunchFailed)));
      return std::nullopt;
    }
    if (counts.functions.empty()) warn_of_lost_graph_launch(tools_.session);
    std::map<std::string_view, std::vector<Node>> by_kernel;
    for (const Node& node : nodes_) by_kernel[node.kernel->name].push_back(node);
    for (const auto& [name, nodes] : by_kernel) {
      if (nodes.front().kernel->filtered) {
        owner_.explain(nodes, reason_for(Obstacle::kFiltered));
      } else {
        const bool written = write(nodes, counts.functions, by_kernel.size() == 1);
        owner_.explain(nodes,
                       reason_for(written ? Obstacle::kGraphSummed : Obstacle::kCountsDisagree));
      }
    }
    return std::nullopt;
  }

 private:
  // Counts come by function, so those of one kernel's nodes are summed.
  bool write(const std::vector<Node>& nodes, std::vector<cuda::FunctionCounts> functions,
             bool only_kernel) {
    const KernelEntry& kernel = *nodes.front().kernel;
    if (!only_kernel) {
      // Which kernel called a separately compiled function is not recorded.
      if (kernel.code->calls_functions) return false;
      std::erase_if(functions, [&](const auto& function) { return function.name != kernel.name; });
    }
    std::uint64_t warps = 0;
    for (const Node& node : nodes) warps += warps_of(node.key);
    const format::SourceMeasurement measurement{
        .key = nodes.front().key,
        .correlation = correlation_,
        .method = format::kMethodGraph,
        .launches = static_cast<std::uint32_t>(nodes.size())};
    return tools_.results.has_source(measurement.key) ||
           tools_.results.write_source(measurement, kernel.name, warps, functions);
  }

  GraphMeasurer& owner_;
  Tools tools_;
  std::uint32_t correlation_;
  std::vector<Node> nodes_;
  SourceReading reading_;
};

template <class Kind>
std::unique_ptr<Measurement> GraphMeasurer::begin(const CUpti_CallbackData& data,
                                                  const std::vector<Node>& nodes) {
  const Obstacle obstacle = tools_.bench.claim(data.context, data.correlationId, 0);
  if (obstacle != Obstacle::kNone) {
    explain(nodes, reason_for(obstacle));
    return nullptr;
  }
  std::optional<Reason> failure = tools_.instruments.given_up(Instrument::kSource);
  if (!failure && !affordable(nodes)) failure = reason_for(Obstacle::kBudget);
  try {
    if (!failure) {
      tools_.bench.set_tracing(ActivityKinds::Mode::kSerialKernels);
      return std::make_unique<Kind>(*this, data, nodes);
    }
  } catch (const cuda::Error& error) {
    failure = tools_.instruments.note_failure(Instrument::kSource, error);
  }
  explain(nodes, *failure);
  return nullptr;
}

std::unique_ptr<Measurement> GraphMeasurer::before_instantiation(const CUpti_CallbackData& data) {
  std::vector<Node> nodes;
  if (!list_kernels(data.context, instantiation_of(data).hGraph, nodes)) {
    explain(nodes, reason_for(Obstacle::kGraphMayWait));
    return nullptr;
  }
  if (cuda::cupti_loses_measured_graphs()) {
    explain(nodes, reason_for(Obstacle::kGraphUnsupported));
    return nullptr;
  }
  const auto measured = [&](const Node& node) { return tools_.results.has_source(node.key); };
  return std::ranges::all_of(nodes, measured) ? nullptr : begin<Instantiation>(data, nodes);
}

std::unique_ptr<Measurement> GraphMeasurer::before_launch(const CUpti_CallbackData& data) {
  std::unique_lock lock(mutex_);
  const auto found = prepared_.find(graph_of(data));
  if (found == prepared_.end() || found->second.context != data.context) return nullptr;
  const std::uint64_t launches = ++found->second.launches;
  if (launches == 1 || !std::has_single_bit(launches)) return nullptr;
  const std::vector<Node> nodes = found->second.nodes;
  lock.unlock();
  return begin<Launch>(data, nodes);
}

void GraphMeasurer::before_change(const DriverCall& call, const CUpti_CallbackData& data) {
  std::unique_lock lock(mutex_);
  const auto graph = prepared_.extract(graph_of(data));
  lock.unlock();
  if (graph && call.name != "cuGraphExecDestroy") {
    explain(graph.mapped().nodes, reason_for(Obstacle::kGraphChanged));
  }
}

void GraphMeasurer::forget_graphs() {
  const std::lock_guard lock(mutex_);
  prepared_.clear();
}

bool GraphMeasurer::list_kernels(CUcontext context, CUgraph graph, std::vector<Node>& nodes) {
  std::size_t count = 0;
  if (api().cuGraphGetNodes(graph, nullptr, &count) != CUDA_SUCCESS) return false;
  std::vector<CUgraphNode> handles(count);
  if (count > 0 && api().cuGraphGetNodes(graph, handles.data(), &count) != CUDA_SUCCESS)
    return false;

  bool safe = true;
  for (CUgraphNode node : handles) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_HOST;
    api().cuGraphNodeGetType(node, &type);
    CUgraph child = nullptr;
    switch (type) {
      case CU_GRAPH_NODE_TYPE_KERNEL:
        safe &= add_kernel(context, node, nodes);
        break;
      case CU_GRAPH_NODE_TYPE_GRAPH:
        safe &= api().cuGraphChildGraphNodeGetGraph(node, &child) == CUDA_SUCCESS &&
                list_kernels(context, child, nodes);
        break;
      case CU_GRAPH_NODE_TYPE_MEMCPY:
      case CU_GRAPH_NODE_TYPE_MEMSET:
      case CU_GRAPH_NODE_TYPE_EMPTY:
      case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
      case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
      case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
      case CU_GRAPH_NODE_TYPE_MEM_FREE:
        break;
      default:
        safe = false;
    }
  }
  return safe;
}

bool GraphMeasurer::add_kernel(CUcontext context, CUgraphNode node, std::vector<Node>& nodes) {
  CUDA_KERNEL_NODE_PARAMS launch{};
  if (api().cuGraphKernelNodeGetParams(node, &launch) != CUDA_SUCCESS) return false;
  if (launch.ctx != nullptr && launch.ctx != context) return false;
  const KernelEntry* kernel = book_.find_kernel(
      context, launch.func != nullptr ? launch.func : reinterpret_cast<CUfunction>(launch.kern));
  if (kernel == nullptr) return false;
  nodes.push_back({kernel,
                   {kernel->name_id,
                    kernel->device,
                    {launch.gridDimX, launch.gridDimY, launch.gridDimZ},
                    {launch.blockDimX, launch.blockDimY, launch.blockDimZ},
                    launch.sharedMemBytes}});

  CUkernelNodeAttrValue attribute{};
  api().cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &attribute);
  const KernelFacts facts{
      .code = kernel->code,
      .cooperative = attribute.cooperative != 0,
      .waits_only_for_earlier_blocks = waits_only_for_earlier_blocks(kernel->name)};
  return lasting_obstacle(facts, tools_.session.settings().measure_printing) == Obstacle::kNone &&
         !facts.may_wait_in(program_.facts()) && !kernel->code->calls_system;
}

bool GraphMeasurer::affordable(const std::vector<Node>& nodes) const {
  Nanoseconds duration{};
  for (const Node& node : nodes) duration += times_.of(node.key).latest();
  return tools_.bench.budget().affords(source_cost(duration, std::nullopt), 1);
}

void GraphMeasurer::explain(const std::vector<Node>& nodes, const Reason& reason) {
  for (const Node& node : nodes) {
    if (tools_.results.has_source(node.key)) continue;
    tools_.results.write_skip(node.key, format::kWhatSource, reason);
    tools_.results.write_skip(node.key, format::kWhatCounters,
                              reason_for(Obstacle::kGraphHasNoCounters));
  }
}

}  // namespace gprof::inject
