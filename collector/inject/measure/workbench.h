// Gives one thread an idle GPU to itself, and accounts for the time that it keeps it.
#pragma once

#include <functional>
#include <map>

#include "collector/cuda/drain.h"
#include "collector/inject/measure/launch_gate.h"
#include "collector/inject/measure/program_state.h"
#include "collector/inject/measure/progress_line.h"
#include "collector/inject/trace/tracer.h"

namespace gprof::inject {

class Workbench {
 public:
  // `tracer` is null where nothing is traced.
  Workbench(Session& session, Tracer* tracer, ProgramState& program, LaunchGate& gate);

  // From any thread that is inside the gate.
  void context_created(CUcontext context);
  void context_ending(CUcontext context, bool process_is_exiting);
  [[nodiscard]] Budget budget() const { return {total_budget_, Nanoseconds(spent_ns_)}; }

  // For a thread inside the gate. With kNone it has the bench, until it calls release().
  [[nodiscard]] Obstacle claim(CUcontext context, std::uint32_t correlation,
                               format::StringId kernel);
  void release();
  [[nodiscard]] bool is_mine() const { return owner_ == thread_id(); }

  // The rest is for the thread that has the bench. Waits throw cuda::Error if a kernel faulted.
  void set_tracing(ActivityKinds::Mode mode) {
    if (tracer_ != nullptr) tracer_->kinds().set_mode(mode);
  }
  [[nodiscard]] bool wait(Nanoseconds limit);
  [[nodiscard]] bool disturbed() const { return gate_.was_forced(); }

  // Around a launch of the program's that runs uninstrumented, which is not our time.
  void let_program_launch();
  [[nodiscard]] bool wait_for_program(Nanoseconds limit);

  // CUPTI never finishes the record of a launch that it took no times of, and holds back every
  // later record behind it.
  void collect_untimed_records();

  // For what can't be undone while a kernel that outlasted its deadline runs. It is done by the
  // next claim that finds the GPU idle.
  void leave_for_later(std::function<void()> clean_up, bool instruments_launches);
  [[nodiscard]] bool has_leftovers() const { return has_leftovers_; }
  [[nodiscard]] bool launches_are_instrumented() const { return instruments_launches_; }
  // For a thread inside the gate that does not have the bench.
  void tidy(Nanoseconds patience);
  // Likewise. Runs `chore` if the GPU is idle, or soon is.
  bool if_idle(Nanoseconds patience, const std::function<void()>& chore);

 private:
  enum class Phase { kProgram, kWaiting, kMeasuring };

  void enter(Phase phase);
  struct Patience {
    Nanoseconds with_threads;
    Nanoseconds with_work;
    Nanoseconds with_stuck_work;
  };

  [[nodiscard]] Nanoseconds patience_with_work() const;
  Obstacle wait_until_alone(Patience patience);
  bool drain_all(Patience patience);
  void clean_up_leftovers();

  Recorder& recorder_;
  Tracer* tracer_;
  ProgramState& program_;
  LaunchGate& gate_;
  const Nanoseconds total_budget_;
  std::atomic<Nanoseconds::rep> spent_ns_ = 0;

  std::mutex contexts_mutex_;
  std::map<CUcontext, cuda::Drain> drains_;

  std::atomic<bool> has_leftovers_ = false;
  std::atomic<bool> instruments_launches_ = false;
  std::function<void()> clean_up_;
  CUcontext leftovers_context_ = nullptr;

  std::atomic<std::uint32_t> owner_ = 0;
  CUcontext context_ = nullptr;
  Phase phase_ = Phase::kProgram;
  format::OverheadRecord pause_;
  std::unique_lock<std::mutex> polling_paused_;
  ProgressLine progress_;
};

}  // namespace gprof::inject
