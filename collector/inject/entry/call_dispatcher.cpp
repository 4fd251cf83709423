#include "collector/inject/entry/call_dispatcher.h"

#include <utility>

#include "collector/inject/entry/launch_leak.h"
#include "collector/inject/kernel_launch.h"
#include "collector/inject/own_thread.h"

namespace gprof::inject {
namespace {

using cuda::api;
using enum CallKind;

// CUDA 13 has some 800. The program's CUPTI may be newer than our headers.
constexpr CUpti_CallbackId kMaxCallbackId = 2048;

// The call that this thread is in.
struct CurrentCall {
  std::uint64_t start;
  std::uint32_t capture_epoch;
  std::uint32_t correlation;  // of the latest that was recorded
  bool is_ignored;            // between windows
  bool captured;
  bool gets_marker;
  bool exiting;
};
constinit thread_local CurrentCall current{};

// Each of the calls that this is used for has its stream first.
CUstream stream_of(const DriverCall& call, const CUpti_CallbackData& data) {
  return explicit_stream(call, *static_cast<const CUstream*>(data.functionParams));
}

// In whole ticks of the GPU's clock. The callbacks alone vary by more than that, so the bits below
// it would be noise, and a seventh of the trace.
std::uint64_t time_of_call() {
  constexpr std::uint64_t kTickNs = 32;
  return now() / kTickNs * kTickNs;
}

bool is_on_record() {
  return !current.captured && current.capture_epoch % 2 == 1;
}

format::SyncKind sync_kind(CallKind kind) {
  switch (kind) {
    case kWaitForContext:
      return format::SyncKind::kContext;
    case kWaitForStream:
      return format::SyncKind::kStream;
    case kWaitForEvent:
      return format::SyncKind::kEvent;
    case kStreamWaitsForEvent:
      return format::SyncKind::kStreamWaitsForEvent;
    default:
      return format::SyncKind::kUnknown;
  }
}

}  // namespace

CallDispatcher::CallDispatcher(Session& session, Tracer& tracer, ProgramState& program,
                               GraphNodes& nodes, Capturer* capturer, HostStacks* stacks)
    : session_(session),
      tracer_(tracer),
      program_(program),
      nodes_(nodes),
      capturer_(capturer),
      stacks_(stacks) {}

void CallDispatcher::listen(CUpti_SubscriberHandle subscriber) {
  calls_.resize(kMaxCallbackId);
  for (CUpti_CallbackId id = 1; id < kMaxCallbackId; ++id) {
    const char* name = nullptr;
    if (api().cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS ||
        name == nullptr) {
      continue;
    }
    const DriverCall call = classify_call(name);
    if (call.kind == kIgnored || (capturer_ == nullptr && call.matters_only_to_captures()))
      continue;
    calls_[id] = {call, session_.recorder().intern(call.name)};
    try {
      api().cuptiEnableCallback.checked(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    } catch (const cuda::Error& error) {
      // A CUPTI that is newer than the driver names calls that the driver lacks.
      if (error.cupti_result() != CUPTI_ERROR_INVALID_PARAMETER) throw;
    }
  }
}

void CallDispatcher::this_thread_is_exiting() {
  current.exiting = true;
}

void CallDispatcher::dispatch(CUpti_CallbackId id, const CUpti_CallbackData& data) noexcept {
  if (id >= calls_.size()) return;
  const DriverCall& call = calls_[id].call;
  if (data.callbackSite == CUPTI_API_ENTER) {
    if (++call_depth > 1) return;
    current.is_ignored =
        session_.capture().is_asleep() && call.is_frequent() && !tracer_.may_linger();
    if (!current.is_ignored) begin(call, data);
    is_in_single_launch = call.submits_work() && !call.uses_graph();
    if (!call.uses_graph()) return;
    if (current.is_ignored) current.start = time_of_call();
    guarded(
        [&] { tracer_.graphs().call_begins(call, data, !current.is_ignored && is_on_record()); });
  } else if (call_depth > 0) {
    if (call_depth == 1) is_in_single_launch = false;
    if (call_depth == 1 && call.uses_graph())
      guarded([&] { tracer_.graphs().call_ended(call, data, current.start); });
    if (call_depth == 1 && !current.is_ignored) end(calls_[id], data);
    --call_depth;
  }
}

void CallDispatcher::begin(const DriverCall& call, const CUpti_CallbackData& data) noexcept {
  current.start = time_of_call();
  current.capture_epoch = session_.capture().epoch();
  if (current.capture_epoch % 2 == 0 && call.is_recorded() && tracer_.may_linger())
    guarded([&] { tracer_.translator().unwanted_calls().add(data.correlationId, current.start); });
  if (call.submits_work()) session_.capture().work_submitted();
  if (stacks_ != nullptr && call.loads_code()) HostStacks::load_begins(call, data);
  current.captured = program_.capturing() && is_captured(call, data);
  if (capturer_ != nullptr && !current.captured) {
    guarded([&] { capturer_->call_begins(call, data); });
  }
  program_.call_begins(call);
  guarded([&] { tracer_.held_work().call_begins(call, data, is_on_record()); });
  current.gets_marker = false;
  guarded([&] {
    note_cache_request(call, data);
    if (call.kind == kInstantiateGraph) GraphNodes::instantiation_begins();
    current.gets_marker = is_on_record() && tracer_.end_markers().awaits(call, data);
  });
}

void CallDispatcher::note_cache_request(const DriverCall& call, const CUpti_CallbackData& data) {
  CacheRequests& requests = tracer_.translator().cache_requests();
  if (call.kind == kBeginCapture || call.kind == kInstantiateGraph) {
    requests.graph_is_being_made();
  } else if (call.launches_kernel() && requests.are_needed() && is_on_record()) {
    requests.note(KernelLaunch(call, data));
  }
}

void CallDispatcher::end(const KnownCall& known, const CUpti_CallbackData& data) noexcept {
  const DriverCall& call = known.call;
  const CUresult result = *static_cast<const CUresult*>(data.functionReturnValue);
  if (stacks_ != nullptr && call.loads_code()) HostStacks::load_ended();
  if (result == CUDA_SUCCESS &&
      (call.kind == kPoll || call.kind == kGraphLaunch || call.launches_kernel())) {
    session_.recorder().set_polled(call.kind == kPoll);
  }
  guarded([&] {
    program_.call_ended(call, data, result);
    if (call.is_recorded() && current.capture_epoch % 2 == 1) record(known, data, result);
    tracer_.translator().cache_requests().call_ended(call, data, result);
    // The call itself may have loaded the kernel's module.
    if (current.gets_marker || (is_on_record() && tracer_.end_markers().awaits(call, data))) {
      tracer_.end_markers().mark(call, data, result);
    }
    if (call.kind == kAllocateManaged) tracer_.managed_memory_allocated();
  });
  if (call.kind == kInstantiateGraph || call.kind == kChangeGraph) {
    guarded([&] { follow_graph(call, data, result); });
  }
  guarded([&] { tracer_.held_work().call_ended(call, data, result); });
  if (capturer_ != nullptr && !current.captured) {
    guarded([&] { capturer_->call_ended(call, data, result); });
  }
  if (call.kind == kProfilerStart || call.kind == kProfilerStop) {
    guarded([&] { session_.capture().profiler_started(call.kind == kProfilerStart); });
  }
  if (current.exiting && call.submits_work()) session_.recorder().flush_for_exit();
}

void CallDispatcher::follow_graph(const DriverCall& call, const CUpti_CallbackData& data,
                                  CUresult result) {
  constexpr std::uint64_t kShortestRecordedNs = 20'000;
  const std::uint64_t start = now();
  const bool has_succeeded = result == CUDA_SUCCESS && !session_.capture().has_ended();
  if (call.kind == kInstantiateGraph) {
    nodes_.instantiation_ended(data, has_succeeded);
  } else if (has_succeeded) {
    const bool needs_stack = stacks_ != nullptr && call.name.ends_with("NodeSetParams");
    nodes_.changed(call, data, needs_stack ? stacks_->whole_stack() : 0);
  }
  if (now() - start >= kShortestRecordedNs && session_.capture().on()) {
    session_.recorder().add_overhead(format::OverheadKind::kTracing, start);
  }
}

bool CallDispatcher::is_captured(const DriverCall& call, const CUpti_CallbackData& data) const {
  CUstream stream = nullptr;
  if (call.launches_kernel()) {
    stream = KernelLaunch(call, data).config.hStream;
  } else if (call.kind == kGraphLaunch) {
    stream = stream_of_graph_launch(call, data);
  } else if (call.kind == kRecordEvent) {
    stream = explicit_stream(call, parameters_of<cuEventRecord_params>(data).hStream);
  } else {
    return false;
  }
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return api().cuStreamIsCapturing(stream, &status) != CUDA_SUCCESS ||
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void CallDispatcher::record(const KnownCall& known, const CUpti_CallbackData& data,
                            CUresult result) {
  const std::uint64_t end = time_of_call();
  // One call of the runtime may make several of the driver, and has one stack.
  const bool is_first =
      std::exchange(current.correlation, data.correlationId) != data.correlationId;
  const bool has_launched = (known.call.launches_kernel() || known.call.kind == kGraphLaunch) &&
                            result == CUDA_SUCCESS && !current.captured;
  FrameId frame = 0;
  if (stacks_ != nullptr) {
    guarded([&] { frame = stacks_->call_ended(known.call, data, {end, is_first, has_launched}); });
  }
  session_.recorder().add_call({current.start, end, data.correlationId, known.name, thread_id(),
                                static_cast<std::uint32_t>(result)},
                               frame);
  if (result != CUDA_SUCCESS) return;
  if (known.call.launches_kernel()) {
    if (!current.captured && current.capture_epoch == session_.capture().epoch()) {
      tracer_.expect_kernel();
    }
    return;
  }
  format::SyncRecord sync{current.start,      end,
                          data.correlationId, sync_kind(known.call.kind),
                          data.contextUid,    format::SyncRecord::kNoStream};
  if (sync.kind == format::SyncKind::kUnknown) return;
  if (sync.kind == format::SyncKind::kStream ||
      sync.kind == format::SyncKind::kStreamWaitsForEvent) {
    api().cuptiGetStreamIdEx(data.context, stream_of(known.call, data), 0, &sync.stream);
  }
  session_.recorder().add(sync);
}

}  // namespace gprof::inject
