#include "collector/inject/capture/capturer.h"

#include <algorithm>

#include "collector/format/error.h"

namespace gprof::inject {
namespace {

using namespace std::chrono_literals;
using enum CallKind;

constexpr std::uint64_t kLaunchesThatRepeat = 4;
constexpr double kShareWorthAFlush = 0.1;
constexpr std::uint64_t kMostLaunchesWorthAFlush = 4096;

// Inside the program's timings, a launch is looked at only when it is on its way.
constinit thread_local bool is_considered_at_end = false;

// The headers name these parameters differently from release to release.
struct EventsRead {
  float* milliseconds;
  CUevent start;
  CUevent end;
};

bool excludes_copying(const DriverCall& call) {
  return call.releases() || call.kind == kBeginCapture;
}

bool launches(const DriverCall& call) {
  return call.launches_kernel() || call.kind == kGraphLaunch;
}

bool waits_to_be_kept(const LaunchClass* launch_class) {
  return launch_class->kernel->is_kept && launch_class->best != Quality::kBefore &&
         launch_class->captures < TimedClass::kMostCaptures;
}

std::vector<std::string> variables_that_choose_gpus() {
  std::vector<std::string> found;
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"}) {
    if (const char* value = std::getenv(name)) found.push_back(std::string(name) + '=' + value);
  }
  return found;
}

// A failure of the store costs findings, which the launcher then explains, and no record.
template <class Work>
void ignoring_store_errors(const Work& work) {
  try {
    work();
  } catch (const format::TraceError&) {
  }
}

}  // namespace

std::unique_ptr<Capturer> Capturer::if_wanted(Session& session, Tracer& tracer,
                                              ProgramState& program, const std::string& cupti) {
  if (session.settings().store.pid == 0) return nullptr;
  try {
    auto capturer = std::make_unique<Capturer>(session, tracer, program);
    store::OpenStore(session.settings().store)
        .append(store::encode_entry(
            store::Process{session.recorder().part(), cupti, variables_that_choose_gpus(),
                           store::program_landmarks(), ::getpid(), program_time()}));
    return capturer;
  } catch (const format::TraceError& error) {
    for (const char* what : format::kWhatsOfReplay) {
      session.recorder().store(format::Skip{
          .what = what,
          .code = "not-captured",
          .reason = std::string(error.what()) +
                    "; run gprof-collect as the program's user, and inside its container"});
    }
    return nullptr;
  }
}

Capturer::Capturer(Session& session, Tracer& tracer, ProgramState& program)
    : session_(session),
      tracer_(tracer),
      program_(program),
      watched_(session.settings()),
      modules_(watched_.keeper),
      classes_(session, modules_, watched_.zones),
      graphs_(classes_),
      taker_(session, tracer, program, watched_) {}

void Capturer::call_begins(const DriverCall& call, const CUpti_CallbackData& data) {
  if (launches(call)) {
    is_considered_at_end = !taker_.may_pause() && !keeps_launches();
    if (!is_considered_at_end) consider(call, data, /*has_run=*/false);
  } else if (excludes_copying(call)) {
    if (call.releases() && taker_.has_put_off()) {
      // Each of these begins with the address.
      const std::uint64_t freed = call.kind == kFree ? parameters_of<std::uint64_t>(data) : 0;
      guarded([&] {
        ignoring_store_errors([&] {
          if (call.kind != kFree) return taker_.take_put_off(data.correlationId, true);
          taker_.take_put_off_within(allocation_at(freed), data.correlationId);
        });
      });
    }
    taker_.exclude();
  }
}

void Capturer::call_ended(const DriverCall& call, const CUpti_CallbackData& data, CUresult result) {
  if (excludes_copying(call)) taker_.readmit();
  if (result != CUDA_SUCCESS || session_.capture().has_ended()) return;
  if (launches(call)) {
    if (is_considered_at_end) consider(call, data, /*has_run=*/true);
    return;
  }
  follow(call, data);
  if (call.waits()) set_if_different(watched_.has_pending_output, false);  // the driver prints then
  if ((call.waits() || call.kind == kReadEvents) && taker_.has_put_off()) {
    ignoring_store_errors([&] { taker_.take_put_off(data.correlationId, false); });
  }
}

void Capturer::follow(const DriverCall& call, const CUpti_CallbackData& data) {
  switch (call.kind) {
    case kAllocateManaged:
    case kAllocate: {
      // Each of these begins with the place for the address, and all but one go on with the size.
      const auto& made = parameters_of<cuMemAlloc_v2_params>(data);
      const auto& pitched = parameters_of<cuMemAllocPitch_v2_params>(data);
      const bool is_pitched = call.name == "cuMemAllocPitch";
      if (made.dptr == nullptr) return;
      watched_.zones.add(*made.dptr, is_pitched ? *pitched.pPitch * pitched.Height : made.bytesize);
      if (call.kind == kAllocateManaged) watched_.managed.allocated(*made.dptr, made.bytesize);
      return;
    }
    case kMapMemory: {
      const auto [address, bytes] = parameters_of<std::array<std::uint64_t, 2>>(data);
      return watched_.zones.add(address, bytes);
    }
    case kBlockingCopy:
    case kOtherWork:
      return watched_.managed.transfer_submitted(call, data);
    case kWaitingWork:
      return taker_.backlog_of(data.context).waiting_work_submitted();
    case kInstantiateGraph:
    case kChangeGraph:
      return follow_graph(call, data);
    case kCreateEvent: {
      const auto& made = parameters_of<cuEventCreate_params>(data);
      if ((made.Flags & CU_EVENT_DISABLE_TIMING) == 0) watched_.timings.created(*made.phEvent);
      return;
    }
    case kRecordEvent:
      return watched_.timings.recorded(parameters_of<CUevent>(data), now());
    case kReadEvents: {
      const auto& read = parameters_of<EventsRead>(data);
      return watched_.timings.read(read.start, read.end);
    }
    case kDestroyEvent:
      return watched_.timings.destroyed(parameters_of<CUevent>(data));
    case kCreateTexture:
    case kCreateSurface:
    case kDestroyTexture:
    case kFreeArray:
      return watched_.textures.call_ended(call, data);
    default:
      return;
  }
}

void Capturer::follow_graph(const DriverCall& call, const CUpti_CallbackData& data) {
  if (call.sets_node_before_instantiation()) return;
  CUgraphExec executable = call.kind == kInstantiateGraph ? *parameters_of<CUgraphExec*>(data)
                                                          : parameters_of<CUgraphExec>(data);
  if (!may_capture() && call.name != "cuGraphAddNode") return graphs_.forget(executable);
  const std::uint64_t start = now();
  try {
    graphs_.call_ended(call, data);
  } catch (const cuda::Error&) {
    graphs_.forget(executable);
  }
  if (Nanoseconds(now() - start) < 20us) return;  // one node's change, of which there are many
  session_.recorder().add_overhead(format::OverheadKind::kTracing, start, data.correlationId);
  taker_.charge(start);
}

void Capturer::consider(const DriverCall& call, const CUpti_CallbackData& data, bool has_run) {
  if (data.context == nullptr || session_.capture().has_ended()) return;
  if (!session_.capture().on()) {
    watched_.managed.all_reached();
    return taker_.backlog_of(data.context).waiting_work_submitted();  // for all that is known
  }
  if (call.kind == kGraphLaunch) return consider_graph(call, data, has_run);
  consider_kernel(KernelLaunch(call, data), has_run);
}

void Capturer::consider_kernel(const KernelLaunch& launch, bool has_run) {
  ArgumentWords arguments;
  LaunchClass* found = classes_.find(launch, arguments);
  if (found == nullptr) {
    watched_.managed.all_reached();
    return note_work(launch.context, launch.config.hStream, true, false);
  }
  const KernelEntry& kernel = *found->kernel;
  tracer_.times().expect(launch.correlation, *found);
  const std::uint64_t number = found->launches.fetch_add(1, std::memory_order_relaxed) + 1;
  if (is_looked_at(number) && kernel.is_wanted) {
    look_at({found}, launch.config.hStream, number, has_run, [&] {
      Draft draft{launch.context, {.correlation = launch.correlation}, {found}};
      draft.capture.steps.push_back({describe_launch(*found, launch, arguments)});
      return draft;
    });
  }
  watched_.managed.launched(arguments.words());
  note_work(launch.context, launch.config.hStream, kernel.may_wait_for_others,
            kernel.code.traits.prints);
}

void Capturer::consider_graph(const DriverCall& call, const CUpti_CallbackData& data,
                              bool has_run) {
  const auto& parameters = parameters_of<cuGraphLaunch_params>(data);
  CUstream stream = stream_of_graph_launch(call, data);
  const GraphBook::Launch launch = graphs_.launched(parameters.hGraph);
  if (launch.summary) tracer_.times().expect(data.correlationId, launch.summary);
  if (launch.summary && (launch.is_new || is_looked_at(launch.number))) {
    look_at(graphs_.wanted_classes(parameters.hGraph), stream, launch.number, has_run, [&] {
      Draft draft = graphs_.draft_of(parameters.hGraph, data.context);
      draft.capture.correlation = data.correlationId;
      return draft;
    });
  }
  watched_.managed.all_reached();
  note_work(data.context, stream, !launch.summary || launch.summary->may_wait,
            launch.summary && launch.summary->prints);
}

Wish Capturer::wish_for_any(const std::vector<LaunchClass*>& classes, std::uint64_t launch,
                            bool has_run) {
  const CaptureAllowance allowance = taker_.allowance();
  if (!allowance.allows_any()) return Wish::kNone;
  const auto share_of = [&](const LaunchClass* each) { return tracer_.times().share(*each); };
  // A short program ends before the recorder's timer has brought its durations in. But a flush
  // has this thread translate all records since the last, so later changes are left to the timer.
  const auto is_worth_a_flush = [&](const LaunchClass* each) {
    return each->total == 0 ||
           (launch <= kMostLaunchesWorthAFlush && share_of(each) >= kShareWorthAFlush);
  };
  if (!has_run && launch > 2 && !watched_.has_pending_output &&
      allowance.for_whole_memory(false) > 0s && std::ranges::any_of(classes, is_worth_a_flush)) {
    const std::uint64_t start = now();
    tracer_.collect(0s);
    session_.recorder().add_overhead(format::OverheadKind::kTracing, start);
    taker_.charge(start);
  }
  Wish strongest = Wish::kNone;
  for (const LaunchClass* each : classes) {
    strongest = std::max(strongest, wish_for(*each, launch, share_of(each)));
  }
  return strongest;
}

void Capturer::look_at(const std::vector<LaunchClass*>& classes, CUstream stream,
                       std::uint64_t launch, bool has_run,
                       const std::function<Draft()>& make_draft) {
  const Wish wish = wish_for_any(classes, launch, has_run);
  const bool is_to_keep = !has_run && std::ranges::any_of(classes, waits_to_be_kept);
  if (wish == Wish::kNone && !is_to_keep) return;
  Draft draft = make_draft();
  if (draft.classes.empty()) return;  // another thread has changed the graph
  try {
    if ((is_to_keep && taker_.keep_now(draft, stream)) || wish == Wish::kNone) return;
    if (!has_run && taker_.take_now(draft, stream, launch >= kLaunchesThatRepeat)) return;
    if (wish != Wish::kBetter) taker_.put_off(std::move(draft));
  } catch (const cuda::Error& error) {
    program_.call_failed(draft.context, error.driver_result(), draft.capture.correlation - 1);
  } catch (const format::TraceError&) {
    // The launcher says that it was not captured.
  }
}

void Capturer::note_work(CUcontext context, CUstream stream, bool may_wait, bool prints) {
  Backlog& backlog = taker_.backlog_of(context);
  backlog.launched(stream);
  if (may_wait) {
    backlog.waiting_work_submitted();
    program_.waiting_work_submitted();
  }
  if (prints && !session_.settings().wait_behind_printing) {
    set_if_different(watched_.has_pending_output, true);
  }
}

void Capturer::module_loaded(CUcontext context, std::uint32_t id, std::string_view cubin) {
  if (session_.capture().has_ended()) return;
  const std::uint64_t start = now();
  modules_.module_loaded(context, id, cubin, may_capture());
  taker_.charge(start);
}

void Capturer::context_ending(CUcontext context) {
  modules_.context_ending(context);
  taker_.context_ending(context);
  watched_.textures.context_ending(context);
  watched_.timings.forget_all();
}

// The program's own memory comes first.
void Capturer::poll() {
  watched_.keeper.update_limit();
  ignoring_store_errors([&] {
    watched_.keeper.make_room(0, UINT64_MAX);
    if (taker_.has_put_off()) taker_.store_overdue(session_.capture().has_ended());
  });
}

void Capturer::program_is_ending() {
  watched_.timings.forget_all();
  watched_.has_pending_output = false;  // the last flush waits for the GPU in any case
  ignoring_store_errors([&] { taker_.take_put_off(UINT32_MAX, true); });
}

}  // namespace gprof::inject
