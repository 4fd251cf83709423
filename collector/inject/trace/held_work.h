// Saves the work that has finished behind a running kernel, which a kill would take with it.
//
// CUPTI gives out times in launch order. A forced flush gets them sooner, but costs all unfinished
// work its times. So it is used only where that is one kernel, which we can time ourselves.
// Otherwise the finished kernels get provisional records, without times.
#pragma once

#include <unordered_set>

#include "collector/inject/trace/activity_buffers.h"
#include "collector/inject/trace/end_markers.h"
#include "collector/inject/trace/long_kernel.h"
#include "collector/inject/trace/submissions.h"

namespace gprof::inject {

class HeldWork {
 public:
  // Of finished work. With a poll before and a write after it, that stays under a second.
  static constexpr Nanoseconds kLongestHold = std::chrono::milliseconds(400);

  HeldWork(Recorder& recorder, const ProgramState& program, ActivityBuffers& buffers,
           ActivityTranslator& translator);

  // From the program's threads, for each call.
  void call_begins(const DriverCall& call, const CUpti_CallbackData& data, bool is_on_record);
  void call_ended(const DriverCall& call, const CUpti_CallbackData& data, CUresult result);

  void context_created(CUcontext context, StreamBook::Id default_stream) {
    streams_.context_created(context, default_stream);
  }
  void context_ending(CUcontext context);
  // Throws cuda::Error.
  [[nodiscard]] bool are_all_streams_idle() { return streams_.are_all_idle(); }
  std::unique_lock<std::mutex> permit_queries() { return streams_.permit_queries(); }
  // False also if it can't be asked now.
  [[nodiscard]] bool is_idle(CUstream stream);
  // Keeps other threads from submitting work.
  Submissions::Hold hold_others(Nanoseconds patience);
  void release_others(Submissions::Hold hold);
  [[nodiscard]] bool is_in_blocking_copy() const { return blocking_copies_ > 0; }  // any thread
  void work_may_be_unseen() { has_unseen_work_ = true; }
  void program_is_ending();

  // On a timer, when finished records have just been read. Throws cuda::Error.
  void poll();
  // In its place while CUPTI may not flush, so that no record gets its times.
  void poll_unflushed(const MarkedCalls& marked);

 private:
  // Provisionally: the work of those `calls` in the streams that are `done`, or up to a marker
  // that has run.
  void save_finished(const std::vector<HeldRecord>& held,
                     const std::unordered_map<std::uint32_t, Submissions::Call>& calls,
                     std::set<StreamBook::Id> done, const MarkedCalls& marked);
  bool try_forcing(const HeldRecord& blocker, const Submissions::Call& call,
                   std::uint64_t submitted);

  Recorder& recorder_;
  ActivityBuffers& buffers_;
  ActivityTranslator& translator_;
  Submissions submissions_;
  std::atomic<int> blocking_copies_ = 0;
  StreamBook streams_;
  LongKernel long_kernel_;
  // There may have been work without records, so that a kernel's start can't be inferred.
  std::atomic<bool> has_unseen_work_;
  std::unordered_set<std::uint32_t> saved_;  // provisionally, by correlation id
};

}  // namespace gprof::inject
