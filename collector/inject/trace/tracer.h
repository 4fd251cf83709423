// Tracing: CUPTI's activity records from the GPU to the recorder, and the count that proves it.
#pragma once

#include <set>

#include "collector/inject/program_state.h"
#include "collector/inject/session.h"
#include "collector/inject/trace/activity_buffers.h"
#include "collector/inject/trace/activity_kinds.h"
#include "collector/inject/trace/end_markers.h"
#include "collector/inject/trace/flusher.h"
#include "collector/inject/trace/graph_tracer.h"
#include "collector/inject/trace/held_work.h"
#include "collector/inject/trace/rest_keeper.h"

namespace gprof::inject {

// One a process: CUPTI's buffer callbacks carry no pointer of ours.
class Tracer {
 public:
  Tracer(Session& session, ProgramState& program);

  // These throw cuda::Error.
  void start();
  void set_recording(bool recording);
  void context_created(CUcontext context);

  void context_ending(CUcontext context);
  void trace_unified_memory();
  void managed_memory_allocated();

  // Whether a call's work may get records though recording is off.
  [[nodiscard]] bool may_linger() const { return rest_.may_linger(); }
  // A launch that must turn up as a record.
  void expect_kernel() { kernels_expected_.fetch_add(1, std::memory_order_relaxed); }

  // Takes in all finished work. Looks into buffers that CUPTI has held for at least `age`.
  void collect(Nanoseconds age);
  // The same on a timer.
  void poll();
  // Gives running work `patience` to end, then takes in every record. Work that has not
  // finished loses its times.
  void collect_for_exit(Nanoseconds patience);
  void account_for_losses();

  ActivityTranslator& translator() { return translator_; }
  EndMarkers& end_markers() { return end_markers_; }
  GraphTracer& graphs() { return graphs_; }
  HeldWork& held_work() { return held_work_; }
  LaunchTimes& times() { return times_; }

 private:
  void device_met(std::uint32_t device);
  void count_dropped();
  void look_for_rest();
  void collect_closed_window();
  void wait_for(CUcontext context, Nanoseconds patience);

  Session& session_;
  ProgramState& program_;
  LaunchTimes times_;
  ActivityKinds kinds_;
  ActivityTranslator translator_;
  ActivityBuffers buffers_;
  EndMarkers end_markers_;
  HeldWork held_work_;
  Flusher flusher_;
  RestKeeper rest_;
  GraphTracer graphs_;
  std::atomic<std::uint64_t> kernels_expected_ = 0;
  std::uint64_t kernels_before_exit_ = 0;
  std::atomic<bool> is_exiting_ = false;  // so the driver may free the markers' words
  std::uint32_t epoch_at_rest_ = 1;       // the first window has no work before it
  std::atomic<std::uint64_t> records_dropped_ = 0;
  std::atomic<bool> checked_unified_memory_ = false;

  std::mutex contexts_mutex_;
  std::set<CUcontext> contexts_;
  std::set<std::uint32_t> devices_;
};

}  // namespace gprof::inject
