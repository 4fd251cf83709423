#include "collector/inject/measure/workbench.h"

#include <utility>

#include "collector/cuda/device.h"

namespace gprof::inject {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds kPatienceWithThreads = 20ms;
constexpr Nanoseconds kPatienceWithWork = 2s;
constexpr Nanoseconds kPatienceWithWaitingWork = 100ms;

}  // namespace

Workbench::Workbench(Session& session, Tracer* tracer, ProgramState& program, LaunchGate& gate)
    : recorder_(session.recorder()),
      tracer_(tracer),
      program_(program),
      gate_(gate),
      total_budget_(session.settings().budget_ns),
      // Ranks share a terminal, and one could erase what another prints.
      progress_(session.settings().show_progress && !job_rank()) {}

void Workbench::context_created(CUcontext context) {
  const std::lock_guard lock(contexts_mutex_);
  drains_.insert_or_assign(context, cuda::Drain(context));
}

void Workbench::context_ending(CUcontext context, bool process_is_exiting) {
  const std::lock_guard lock(contexts_mutex_);
  if (context == leftovers_context_) {
    // Cleaning up would wait for a kernel that may never end, so at exit it is leaked.
    if (process_is_exiting) new auto(std::exchange(clean_up_, [] {}));
    clean_up_leftovers();
  }
  drains_.erase(context);
}

Obstacle Workbench::claim(CUcontext context, std::uint32_t correlation, format::StringId kernel) {
  {
    const std::lock_guard lock(contexts_mutex_);
    if (!drains_.contains(context)) return Obstacle::kOtherContext;
  }
  const std::uint64_t start = now();
  const Obstacle obstacle = wait_until_alone({kPatienceWithThreads, patience_with_work(), 0s});
  if (obstacle == Obstacle::kNone) {
    owner_ = thread_id();
  } else {
    spent_ns_ += static_cast<Nanoseconds::rep>(now() - start);
  }
  recorder_.add_overhead(format::OverheadKind::kTracing, start, correlation);
  if (obstacle != Obstacle::kNone) return obstacle;

  context_ = context;
  pause_ = {.correlation = correlation, .thread = thread_id(), .kernel = kernel};
  enter(Phase::kMeasuring);
  if (tracer_ != nullptr) {
    polling_paused_ = tracer_->pause_polling();
    tracer_->collect(0s);
  }
  progress_.show(budget());
  return Obstacle::kNone;
}

void Workbench::release() {
  guarded([&] {
    progress_.erase();
    set_tracing(ActivityKinds::Mode::kNormal);
  });
  guarded([&] { enter(Phase::kProgram); });
  polling_paused_ = {};
  owner_ = 0;
  gate_.open();
}

bool Workbench::wait(Nanoseconds limit) {
  return drains_.at(context_).wait(limit);
}

void Workbench::let_program_launch() {
  enter(Phase::kProgram);
}

bool Workbench::wait_for_program(Nanoseconds limit) {
  enter(Phase::kWaiting);
  const bool finished = wait(limit);
  enter(Phase::kMeasuring);
  if (finished && tracer_ != nullptr) tracer_->collect(0s);
  return finished;
}

void Workbench::collect_untimed_records() {
  try {
    if (has_leftovers_ || disturbed() || !wait(kPatienceWithWaitingWork)) return;
  } catch (const cuda::Error&) {
    // A kernel faulted, so nothing is running.
  }
  if (tracer_ != nullptr) tracer_->collect_by_force();
}

void Workbench::leave_for_later(std::function<void()> clean_up, bool instruments_launches) {
  clean_up_ = std::move(clean_up);
  leftovers_context_ = context_;
  instruments_launches_ = instruments_launches;
  has_leftovers_ = true;
}

void Workbench::tidy(Nanoseconds patience) {
  const Patience limits{std::min(patience, kPatienceWithThreads), patience_with_work(), patience};
  if (wait_until_alone(limits) == Obstacle::kNone) gate_.open();
}

bool Workbench::if_idle(Nanoseconds patience, const std::function<void()>& chore) {
  const std::uint64_t start = now();
  const bool idle = wait_until_alone({patience, patience, 0s}) == Obstacle::kNone;
  if (idle) {
    guarded(chore);
    gate_.open();
  }
  recorder_.add_overhead(format::OverheadKind::kTracing, start);
  return idle;
}

Nanoseconds Workbench::patience_with_work() const {
  return program_.may_have_waiting_work() ? kPatienceWithWaitingWork : kPatienceWithWork;
}

void Workbench::enter(Phase phase) {
  pause_.end = now();
  if (phase_ == Phase::kMeasuring)
    spent_ns_ += static_cast<Nanoseconds::rep>(pause_.end - pause_.start);
  pause_.kind = phase_ == Phase::kMeasuring ? format::OverheadKind::kMeasuring
                                            : format::OverheadKind::kTracing;
  if (phase_ != Phase::kProgram) recorder_.add(pause_);
  pause_.start = pause_.end;
  phase_ = phase;
}

// On success the gate stays closed.
Obstacle Workbench::wait_until_alone(Patience patience) {
  if (!gate_.close(patience.with_threads)) return Obstacle::kThreadsBusy;
  // Only now is it certain that no other thread is about to begin a capture.
  Obstacle obstacle = program_.capturing() ? Obstacle::kCapturing : Obstacle::kGpuBusy;
  try {
    if (obstacle != Obstacle::kCapturing && drain_all(patience)) {
      program_.gpu_drained();
      clean_up_leftovers();
      return Obstacle::kNone;
    }
  } catch (const cuda::Error&) {
    // The program learns of its faulted kernel from its own next call.
    obstacle = Obstacle::kContextFailed;
    clean_up_leftovers();
  }
  gate_.open();
  return obstacle;
}

// All contexts, because CUPTI's settings are for the process and switching them may wait for any.
bool Workbench::drain_all(Patience patience) {
  for (auto& [context, drain] : drains_) {
    const cuda::ContextScope scope(context);
    const Nanoseconds limit = drain.stuck() ? patience.with_stuck_work : patience.with_work;
    if (limit == 0s || !drain.wait(limit)) return false;
  }
  return true;
}

void Workbench::clean_up_leftovers() {
  if (!has_leftovers_) return;
  guarded([&] { std::exchange(clean_up_, {})(); });
  leftovers_context_ = nullptr;
  instruments_launches_ = false;
  has_leftovers_ = false;
}

}  // namespace gprof::inject
