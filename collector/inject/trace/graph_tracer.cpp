#include "collector/inject/trace/graph_tracer.h"

#include <utility>

#include "collector/cuda/cupti_faults.h"
#include "collector/inject/trace/graph_traits.h"

namespace gprof::inject {
namespace {

using Need = WholeSwitch::Need;
using Timer = WholeLaunches::Timer;
using enum GraphTracer::Way;

// The graph that this thread is instantiating.
struct NewGraph {
  GraphTracer::Way way = kByNode;
  std::size_t nodes = 0;  // if it is to be sampled
  bool has_short_record = false;
};
constinit thread_local NewGraph new_graph;

// Each call that instantiates begins like this one.
CUgraph graph_to_instantiate(const CUpti_CallbackData& data) {
  return parameters_of<cuGraphInstantiateWithFlags_params>(data).hGraph;
}

std::uint32_t id_of(CUgraphExec executable) {
  std::uint32_t id = 0;
  cuda::api().cuptiGetGraphExecId(executable, &id);
  return id;
}

}  // namespace

GraphTracer::GraphTracer(Session& session, ActivityTranslator& translator, UntracedCalls untraced,
                         EndMarkers& markers, Flusher& flusher, std::function<void()> collect)
    : session_(session),
      translator_(translator),
      untraced_(untraced),
      markers_(markers),
      flusher_(flusher),
      sampler_(session.recorder(), translator.samples(), untraced_, std::move(collect)) {}

// The switch counts each call's end, so it must hear of each beginning, even if deciding fails.
void GraphTracer::call_begins(const DriverCall& call, const CUpti_CallbackData& data,
                              bool is_recorded) {
  if (call.kind == CallKind::kInstantiateGraph) return instantiation_begins(call, data);
  CUgraphExec executable = parameters_of<CUgraphExec>(data);
  const Way way = way_of(executable);
  const bool is_launch = call.kind == CallKind::kGraphLaunch;
  if (is_launch && is_recorded) {
    launch_begins(call, data, way);
  } else {
    if (is_followed(call, data))
      guarded(
          [&] { flusher_.whole_launch_begins(data, stream_of_graph_launch(call, data), false); });
    enter(way);
    // An upload may put the timing code back.
    if (way == kSampled) sampler_.drop_sample(executable);
    if (way == kSampled && call.kind == CallKind::kChangeGraph) sampler_.forget(executable);
  }
  if (is_launch) translator_.pauses().note_graph_launch(executable, data.correlationId, now());
}

void GraphTracer::enter(Way way) {
  switch_.call_begins(way == kWhole ? Need::kOn : Need::kOff);
  if (way == kUntraced) untraced_.begin();
}

// Whether it is a launch that the flusher must hear of.
bool GraphTracer::is_followed(const DriverCall& call, const CUpti_CallbackData& data) {
  return cuda::cupti_needs_rest() && call.kind == CallKind::kGraphLaunch &&
         way_of(parameters_of<CUgraphExec>(data)) == kWhole;
}

void GraphTracer::launch_begins(const DriverCall& call, const CUpti_CallbackData& data, Way way) {
  const auto& launch = parameters_of<cuGraphLaunch_params>(data);
  const auto expect = [&](Timer timer, WholeLaunches::Pattern pattern) {
    translator_.whole_launches().expect(data.correlationId, id_of(launch.hGraph), timer,
                                        std::move(pattern), now());
  };
  const std::uint64_t start = now();
  CUstream stream = stream_of_graph_launch(call, data);
  bool is_marked = way == kUntraced;
  if (is_followed(call, data)) {
    guarded([&] {
      is_marked = flusher_.whole_launch_begins(data, stream, markers_.prepare(data.context));
    });
  }
  if (is_marked) {
    guarded([&] {
      const bool has_good_record = way == kWhole && !has_short_record(launch.hGraph);
      expect(has_good_record ? Timer::kRecordOrMarkers : Timer::kMarkersAround, {});
      markers_.mark_start(call, data);
    });
    enter(way);
    return session_.recorder().add_overhead(format::OverheadKind::kTracing, start);
  }
  if (way != kSampled) {
    enter(way);
    if (way == kWhole) expect(Timer::kRecord, {});
    return;
  }
  GraphSampler::Plan plan;
  guarded([&] { plan = sampler_.plan(launch.hGraph, stream, data.correlationId); });
  const bool wishes_whole = plan.pattern.sample && !plan.is_untraced;
  if (switch_.call_begins(wishes_whole ? Need::kWishesOn : Need::kOff)) {
    expect(Timer::kRecord, std::move(plan.pattern));
  } else if (plan.is_untraced) {
    expect(Timer::kMarkerAfter, std::move(plan.pattern));
  } else if (wishes_whole) {
    sampler_.forget(launch.hGraph);
  }
}

void GraphTracer::instantiation_begins(const DriverCall& call, const CUpti_CallbackData& data) {
  new_graph = {};
  guarded([&] {
    new_graph.way = choose_way(call, data);
    new_graph.has_short_record = new_graph.way == kWhole && cuda::cupti_needs_rest() &&
                                 !begins_with_kernels_or_memsets(graph_to_instantiate(data));
  });
  if (new_graph.way != kSampled) return enter(new_graph.way);
  if (!switch_.call_begins(Need::kWishesOn)) new_graph = {};
}

GraphTracer::Way GraphTracer::choose_way(const DriverCall& call, const CUpti_CallbackData& data) {
  CUgraph graph = graph_to_instantiate(data);
  const auto tell = [&](const char* text) {
    session_.recorder().store(format::Notice{"whole-graphs", text});
  };
  if (session_.settings().times_whole_graphs) {
    tell("With --whole-graphs, each graph appears as one kernel named whole_graph_N.");
    return kWhole;
  }
  if (has_kernel_that_launches_kernels(graph, translator_.code_facts())) {
    tell(
        "CUPTI can't trace the nodes of a graph in which a kernel launches kernels. Such a graph "
        "appears as one kernel named whole_graph_N.");
    return cuda::cupti_keeps_graphs_whole() ? kUntraced : kWhole;
  }
  if (session_.settings().samples_graphs() && !cuda::cupti_keeps_graphs_whole() &&
      !cuda::cupti_needs_rest() && !may_be_launched_from_device(call, data)) {
    new_graph.nodes = nodes_to_sample(graph, translator_.code_facts());
  }
  return new_graph.nodes > 0 && markers_.prepare(data.context) ? kSampled : kByNode;
}

// It may have the address of one that is gone.
void GraphTracer::instantiation_ended(CUgraphExec made) {
  sampler_.forget(made);
  if (new_graph.way == kSampled) sampler_.add(made, new_graph.nodes);
  const std::lock_guard lock(mutex_);
  ways_.erase(made);
  short_records_.erase(made);
  if (new_graph.has_short_record) short_records_.insert(made);
  if (new_graph.way != kByNode) ways_[made] = new_graph.way;
}

GraphTracer::Way GraphTracer::way_of(CUgraphExec executable) {
  if (session_.settings().times_whole_graphs) return kWhole;  // also for a call on a node
  const std::lock_guard lock(mutex_);
  const auto found = ways_.find(executable);
  return found != ways_.end() ? found->second : kByNode;
}

bool GraphTracer::has_short_record(CUgraphExec executable) {
  const std::lock_guard lock(mutex_);
  return short_records_.contains(executable);
}

void GraphTracer::call_ended(const DriverCall& call, const CUpti_CallbackData& data,
                             std::uint64_t start) {
  const bool has_succeeded =
      *static_cast<const CUresult*>(data.functionReturnValue) == CUDA_SUCCESS;
  const bool is_launch = call.kind == CallKind::kGraphLaunch;
  if (is_launch) translator_.whole_launches().call_ended(data.correlationId, has_succeeded, now());
  untraced_.end();
  switch_.call_ended();
  if (is_followed(call, data))
    flusher_.whole_launch_ended(data, stream_of_graph_launch(call, data));
  if (call.kind == CallKind::kInstantiateGraph && has_succeeded)
    instantiation_ended(*parameters_of<cuGraphInstantiateWithFlags_params>(data).phGraphExec);
  if (!is_launch) return;
  CUgraphExec executable = parameters_of<CUgraphExec>(data);
  if (!has_succeeded) sampler_.forget(executable);
  translator_.pauses().note_graph_launch(executable, data.correlationId, start);
}

}  // namespace gprof::inject
