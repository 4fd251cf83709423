#include "collector/inject/trace/tracer.h"

#include "collector/cuda/device.h"
#include "collector/cuda/drain.h"
#include "collector/inject/counter_wait.h"
#include "collector/inject/own_thread.h"

namespace gprof::inject {
namespace {

using cuda::api;

ActivityBuffers* the_buffers = nullptr;

void lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* max_records) {
  *buffer = the_buffers->lend();
  *size = *buffer != nullptr ? ActivityBuffers::kBufferBytes : 0;
  *max_records = 0;
}

void take_buffer_back(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                      std::size_t /*size*/, std::size_t valid_bytes) {
  guarded([&] { the_buffers->take_back(buffer, valid_bytes); });
}

void set_attribute(CUpti_ActivityAttribute attribute, std::uint8_t value) {
  std::size_t size = sizeof value;
  api().cuptiActivitySetAttribute(attribute, &size, &value);
}

}  // namespace

Tracer::Tracer(Session& session, ProgramState& program)
    : session_(session),
      program_(program),
      translator_(session.recorder(), times_),
      buffers_(translator_),
      end_markers_(translator_),
      held_work_(session.recorder(), program, buffers_, translator_),
      flusher_(held_work_),
      rest_(kinds_, held_work_, flusher_),
      graphs_(session, translator_, {kinds_, held_work_}, end_markers_, flusher_,
              [this] { collect(Nanoseconds(0)); }) {}

void Tracer::start() {
  the_buffers = &buffers_;
  if (session_.settings().watches()) translator_.drop_doubtful_kernels();
  // CUPTI's own choice of clock depends on its release and on the system.
  api().cuptiActivityRegisterTimestampCallback.checked(now);
  api().cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
  // Else each of hundreds of threads would hold a buffer.
  set_attribute(CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, 0);
  // Else CUPTI would clear each buffer on the launching thread.
  set_attribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, 1);
  api().cuptiActivityRegisterCallbacks.checked(lend_buffer, take_buffer_back);
}

void Tracer::set_recording(bool recording) {
  translator_.pauses().switch_begins(recording);
  rest_.set_recording(recording);
  translator_.pauses().switch_ended(recording);
  // CUPTI reads the ends of finished work now, before an untraced graph can write over them.
  if (!recording) flusher_.flush();
  if (recording || !session_.settings().watches()) return;
  // The calls that would tell are no longer seen.
  program_.waiting_work_submitted();
  held_work_.work_may_be_unseen();
}

void Tracer::context_created(CUcontext context) {
  format::ContextInfo info;
  api().cuptiGetContextId.checked(context, &info.id);
  api().cuptiGetDeviceId.checked(context, &info.device);
  api().cuptiGetStreamIdEx(context, nullptr, 0, &info.default_stream);

  std::unique_lock lock(contexts_mutex_);
  contexts_.insert(context);
  const bool new_device = devices_.insert(info.device).second;
  lock.unlock();
  if (new_device) device_met(info.device);
  session_.recorder().store(info);
  rest_.context_created(context);
  held_work_.context_created(context, {info.id, info.default_stream});
}

void Tracer::device_met(std::uint32_t device) {
  const format::DeviceInfo described = cuda::describe_device(device);
  if (session_.settings().reads_live_counters) {
    const std::uint64_t start = now();
    wait_for_counters(session_.settings(), described.uuid);
    session_.recorder().add_overhead(format::OverheadKind::kTracing, start);
  }
  session_.recorder().store(described);
}

void Tracer::context_ending(CUcontext context) {
  {
    const std::lock_guard lock(contexts_mutex_);
    contexts_.erase(context);
  }
  end_markers_.context_ending(context);
  held_work_.context_ending(context);
  flusher_.context_ending(context);
  rest_.context_ending(context);
  collect(Nanoseconds(0));
}

void Tracer::trace_unified_memory() {
  if (!session_.settings().traces_unified_memory) return;
  std::vector<CUpti_ActivityUnifiedMemoryCounterConfig> counters;
  for (const auto kind : {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT,
                          CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT}) {
    counters.push_back(
        {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kind, 0, 1});
  }
  if (api().cuptiActivityConfigureUnifiedMemoryCounter(counters.data(), counters.size()) ==
      CUPTI_SUCCESS) {
    kinds_.add_unified_memory();
  }
}

void Tracer::managed_memory_allocated() {
  if (checked_unified_memory_.exchange(true) || kinds_.has_unified_memory()) return;
  session_.recorder().store(format::Notice{
      "unified-memory-not-traced",
      session_.settings().traces_unified_memory
          ? "The program uses managed memory, but CUPTI can't trace migrations and faults here."
          : "The program uses managed memory, but --unified-memory-profiling is off."});
}

void Tracer::collect(Nanoseconds age) {
  flusher_.flush();
  buffers_.read_ahead(age);
  count_dropped();
}

void Tracer::poll() {
  using namespace std::chrono_literals;
  {
    const OwnCalls own_calls;
    rest_.poll();
  }
  collect(300ms);
  buffers_.add_whole_launches();
  try {
    const OwnCalls own_calls;
    look_for_rest();
    if (flusher_.is_behind() && !is_exiting_) {
      held_work_.poll_unflushed(end_markers_.latest());
    } else {
      held_work_.poll();
    }
  } catch (const cuda::Error&) {
    // The program's own next call finds what is wrong with its context.
  }
  if (session_.capture().is_asleep()) collect_closed_window();
  // Where that could not help, a persistent kernel would in time use up all buffers.
  if (buffers_.held_for(1s) > 0 && buffers_.held_for(0s) > ActivityBuffers::kMaxBuffers / 4) {
    api().cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  }
}

// Until then, work from before the window may keep the GPU busy, with no record to show it.
void Tracer::look_for_rest() {
  const std::uint32_t epoch = session_.capture().epoch();
  if (!session_.settings().watches() || epoch % 2 == 0 || epoch == epoch_at_rest_ ||
      !held_work_.are_all_streams_idle()) {
    return;
  }
  epoch_at_rest_ = epoch;
  session_.recorder().store(format::GpuAtRest{now()});
}

// A kernel that still runs holds back the records around it. In the end it loses its times.
void Tracer::collect_closed_window() {
  if (buffers_.held_for(Nanoseconds(0)) > 0) {
    if (!session_.capture().window_is_overdue()) return;
    api().cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    buffers_.finish_returned();
  }
  buffers_.add_whole_launches();
  session_.capture().all_is_collected();
}

void Tracer::collect_for_exit(Nanoseconds patience) {
  is_exiting_ = true;
  kernels_before_exit_ = kernels_expected_;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  std::unique_lock lock(contexts_mutex_);
  const std::set<CUcontext> contexts = contexts_;
  lock.unlock();
  for (CUcontext context : contexts) {
    if (patience == Nanoseconds(0)) break;
    wait_for(context, deadline - std::chrono::steady_clock::now());
  }
  held_work_.program_is_ending();
  api().cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  buffers_.finish_returned();
  translator_.launched_work().give_up_all();
  buffers_.read_ahead(Nanoseconds(0));
  buffers_.add_whole_launches();
  count_dropped();
}

void Tracer::wait_for(CUcontext context, Nanoseconds patience) {
  try {
    const cuda::ContextScope scope(context);
    static_cast<void>(cuda::Drain(context).wait(patience));
  } catch (const cuda::Error& error) {
    // A kernel faulted, or the driver is shutting down: there is nothing to wait for.
    program_.call_failed(context, error.driver_result());
  }
}

void Tracer::account_for_losses() {
  const std::uint64_t accounted = translator_.kernels_seen() + records_dropped_;
  const std::uint64_t expected = kernels_expected_;
  if (expected <= accounted) return;
  session_.recorder().store(format::Loss{
      expected - accounted,
      "kernels were launched that CUPTI gave no record of, as happens when the program is already "
      "exiting, or another user of CUPTI in it, such as torch.profiler, takes the records"});
  if (accounted < kernels_before_exit_ && !program_.saw_fault()) {
    raise_alarm("CUPTI's records of kernels did not reach the collector");
  }
}

void Tracer::count_dropped() {
  std::size_t dropped = 0;
  api().cuptiActivityGetNumDroppedRecords(nullptr, 0, &dropped);
  if (dropped == 0) return;
  records_dropped_ += dropped;
  session_.recorder().store(format::Loss{dropped, "CUPTI ran out of buffer space"});
}

}  // namespace gprof::inject
