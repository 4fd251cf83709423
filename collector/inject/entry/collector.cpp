#include "collector/inject/entry/collector.h"

#include "collector/cuda/device.h"
#include "collector/inject/entry/launch_leak.h"
#include "collector/inject/own_thread.h"

namespace gprof::inject {
namespace {

using namespace std::chrono_literals;
using cuda::api;

constexpr Nanoseconds kPatienceAtExit = 2s;
constexpr Nanoseconds kPatienceAtExitWithWaitingWork = 100ms;

// Registered inside cuInit, so it runs before the exit handlers that shut CUDA down.
void flush_at_exit() {
  if (Session* session = Session::if_started()) {
    CallDispatcher::this_thread_is_exiting();
    session->recorder().flush_for_exit();
  }
}

void lose_recording(Session& session, const std::string& cause) {
  session.recorder().store(format::Loss{0, cause});
  raise_alarm(cause);
}

}  // namespace

void Collector::start(Session& session) {
  static std::atomic<const Session*> started_for = nullptr;
  if (started_for.exchange(&session) == &session) return;
  const char* problem = "driver-unusable";
  try {
    cuda::load_driver();
    cuda::require_recent_driver();
    problem = "cupti-unusable";
    (new Collector(session, cuda::load_cupti(session.settings().cupti)))->connect();
  } catch (const cuda::Error& error) {
    format::Notice notice{problem, error.what()};
    if (error.cupti_result() == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
      notice = {"cupti-in-use",
                "The program uses CUPTI itself, as torch.profiler and other profilers do, and only "
                "one user can trace. Switch that profiler off for this run."};
    }
    session.recorder().store(notice);
    lose_recording(session, "CUDA could not be traced");
  }
}

Collector::Collector(Session& session, const std::string& cupti)
    : session_(session),
      program_(session.recorder()),
      tracer_(session, program_),
      nodes_(session.recorder(), tracer_.translator().copy_sizes()),
      capturer_(Capturer::if_wanted(session, tracer_, program_, cupti)),
      stacks_(session.settings().takes_stacks ? new HostStacks(session) : nullptr),
      dispatcher_(session, tracer_, program_, nodes_, capturer_.get(), stacks_) {}

void Collector::connect() {
  CUpti_SubscriberHandle subscriber = nullptr;
  api().cuptiSubscribe.checked(&subscriber, receive, this);
  stop_launch_leak();
  tracer_.start();
  session_.capture().set_listener([this](bool on) {
    tracer_.set_recording(on);
    if (on && session_.settings().watches()) nodes_.record_all();
  });
  const auto listen_to = [&](CUpti_CallbackIdResource id) {
    api().cuptiEnableCallback.checked(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id);
  };
  listen_to(CUPTI_CBID_RESOURCE_CU_INIT_FINISHED);
  listen_to(CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
  listen_to(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
  listen_to(CUPTI_CBID_RESOURCE_MODULE_LOADED);
  if (capturer_) listen_to(CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING);
  listen_to(CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED);
  listen_to(CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED);
  listen_to(CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING);
  api().cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR);
  dispatcher_.listen(subscriber);
  session_.attach(*this, program_);
  std::atexit(flush_at_exit);
}

void Collector::receive(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                        const void* data) {
  Collector& collector = *static_cast<Collector*>(self);
  if (Session::if_started() != &collector.session_) return;  // in a forked child
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
    collector.dispatcher_.dispatch(id, *static_cast<const CUpti_CallbackData*>(data));
  } else if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
    const OwnCalls own_calls;
    guarded([&] { collector.resource_changed(id, *static_cast<const CUpti_ResourceData*>(data)); });
  } else if (domain == CUPTI_CB_DOMAIN_STATE) {
    const char* cause = static_cast<const CUpti_StateData*>(data)->notification.message;
    guarded([&] {
      lose_recording(collector.session_, std::string("CUPTI stopped tracing: ") +
                                             (cause != nullptr ? cause : "no cause given"));
    });
  }
}

void Collector::resource_changed(CUpti_CallbackId id, const CUpti_ResourceData& data) {
  const auto module = [&] {
    return static_cast<const CUpti_ModuleResourceData*>(data.resourceDescriptor);
  };
  const auto graph = [&] { return static_cast<const CUpti_GraphData*>(data.resourceDescriptor); };
  switch (id) {
    case CUPTI_CBID_RESOURCE_CU_INIT_FINISHED:
      return tracer_.trace_unified_memory();
    case CUPTI_CBID_RESOURCE_CONTEXT_CREATED:
      return tracer_.context_created(data.context);
    case CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING:
      if (capturer_) capturer_->context_ending(data.context);
      program_.context_ending(data.context);
      return tracer_.context_ending(data.context);
    case CUPTI_CBID_RESOURCE_MODULE_LOADED: {
      const std::uint64_t start = now();
      const std::string_view cubin(module()->pCubin, module()->cubinSize);
      tracer_.translator().code_facts().module_loaded(
          cubin, stacks_ != nullptr ? stacks_->source_of_module() : CodeSource{});
      if (capturer_) capturer_->module_loaded(data.context, module()->moduleId, cubin);
      return session_.recorder().add_overhead(format::OverheadKind::kTracing, start);
    }
    case CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING:
      return capturer_->module_unloading(module()->moduleId);
    case CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED:
      return nodes_.made(graph()->node, stacks_ != nullptr ? stacks_->whole_stack() : 0);
    case CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED:
      return nodes_.cloned(graph()->node, graph()->originalNode);
    case CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING:
      return nodes_.destroying(graph()->node);
    default:
      return;
  }
}

void Collector::poll() {
  tracer_.poll();
  if (capturer_) capturer_->poll();
  if (stacks_ != nullptr) stacks_->poll();
}

void Collector::flush_for_exit() {
  const OwnCalls own_calls;
  if (capturer_) capturer_->program_is_ending();
  Nanoseconds patience =
      program_.may_have_waiting_work() ? kPatienceAtExitWithWaitingWork : kPatienceAtExit;
  if (program_.capturing()) patience = 0s;  // waiting would break the capture
  tracer_.collect_for_exit(patience);
  if (stacks_ != nullptr) stacks_->program_is_ending();
}

void Collector::account_for_losses() {
  tracer_.account_for_losses();
}

}  // namespace gprof::inject
