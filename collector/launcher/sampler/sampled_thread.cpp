#include "collector/launcher/sampler/sampled_thread.h"

#include <algorithm>

#include "collector/inject/host.h"

namespace gprof::launcher {
namespace {

constexpr std::uint64_t kTimeToCountAsIdle = 1000 * kMillisecond;
// If the sampler was held up for longer than this, the thread may have done anything meanwhile.
constexpr std::uint64_t kLongestHoldUp = 20 * kMillisecond;
constexpr std::uint64_t kMissablePerfSamples = 5;

const format::Notice& sampling_refused() {
  static const format::Notice notice{
      "sampling-refused",
      "This system hides the program's threads or their memory from gprof-collect, so idle time "
      "may lack its cause, or have only the line of the next CUDA call. gVisor does that, as does "
      "kernel.yama.ptrace_scope above 1."};
  return notice;
}

const format::Notice& no_perf_events() {
  static const format::Notice notice{
      "no-perf-events",
      "Perf events are not allowed here, so idle time in running C++ code is put down to the line "
      "of the next CUDA call. To name the code itself, set kernel.perf_event_paranoid to 2, or "
      "give the container --cap-add PERFMON."};
  return notice;
}

}  // namespace

SampledThread::SampledThread(Ids ids, bool is_of_child, StackReader& stacks, SamplePart& part)
    : ids_(ids),
      stacks_(stacks),
      part_(part),
      state_(ids.process, ids.thread),
      memory_(ids.process),
      is_first_(ids.thread == ids.process),
      last_active_(inject::now() - kTimeToCountAsIdle),  // most threads of a pool only wait
      run_{.thread = static_cast<std::uint32_t>(ids.recorded),
           .child = is_of_child ? static_cast<std::uint32_t>(ids.process) : 0} {}

void SampledThread::set_feeds_gpu() {
  if (feeds_gpu_) return;
  feeds_gpu_ = true;
  due_ = 0;
  last_active_ = inject::now();
}

std::uint64_t SampledThread::visit(std::uint64_t now, const Pace& pace) {
  // The second test is for a clock that was set back.
  if (now < due_ && due_ - now <= planned_wait_) return due_;
  const std::uint64_t interval = feeds_gpu_ ? pace.interval() : pace.side_interval();
  sample(interval);

  // The longer it has waited in one place, the less it matters just when that ends.
  const std::uint64_t idle = now - std::min(now, last_active_);
  is_busy_ = idle < kTimeToCountAsIdle;
  if (idle >= kTimeToCountAsIdle && !feeds_gpu_) {
    state_.rest();
    perf_.reset();
  }
  const std::uint64_t relaxed = feeds_gpu_ ? std::min(idle / 512, 8 * interval) : idle / 8;
  planned_wait_ = std::max(interval, std::min(relaxed, pace.idle_interval()));
  // Half a tick early, so that it is taken at the nearest one.
  due_ = now + planned_wait_ - pace.interval() / 2;
  return due_;
}

void SampledThread::sample(std::uint64_t interval) {
  using format::HostState;
  const python::Thread* python = stacks_.python_thread(ids_.own);
  // Autograd's threads are Python's, have no frames, and work before we have read of their calls.
  const bool matters = feeds_gpu_ || is_first_ || python != nullptr;
  if (!matters && !stacks_.wants_native()) return end_run();

  const std::uint64_t time = inject::now();
  const std::optional<KernelState> seen = state_.read();
  if (!seen) return end_run();
  if (is_first_ && feeds_gpu_ && (state_.is_coarse() || stacks_.is_refused())) {
    part_.tell(sampling_refused());
  }
  HostState state = seen->state;
  if (state == HostState::kRunning) last_active_ = time;
  if (python != nullptr) {
    const std::optional<FrameTree::Node> node = stacks_.python_stack(*python, memory_);
    if (!node) return;
    if (state == HostState::kRunning && stacks_.interpreter().collects_garbage(*python, memory_)) {
      state = HostState::kCollecting;
    }
    if (python::OtherInterpreter::waits_for_gil(*python, seen->futex)) {
      state = HostState::kWaitsForGil;
    }
    if (*node != 0) {
      perf_.reset();
      return note(time, state, *node);
    }
  }
  if (stacks_.wants_native()) return sample_native(*seen, time, interval);
  matters ? note(time, state, 0) : end_run();
}

void SampledThread::sample_native(const KernelState& seen, std::uint64_t time,
                                  std::uint64_t interval) {
  while (const auto taken = perf_ ? perf_->take() : std::nullopt) {
    if (taken->time > run_.end) note_native(taken->time, format::HostState::kRunning, taken->top);
  }
  if (seen.state == format::HostState::kRunning) return sample_running(time, interval);
  note_native(time, seen.state, {seen.instruction, seen.stack_pointer});
}

// Its own samples speak for it, where it has them.
void SampledThread::sample_running(std::uint64_t time, std::uint64_t interval) {
  const bool has_other_period =
      perf_ && perf_->works() &&
      std::max(interval, perf_->period()) > 3 * std::min(interval, perf_->period()) / 2;
  if (!perf_ || has_other_period) perf_.emplace(ids_.thread, interval);
  if (perf_->works()) {
    if (time < run_.end + 2 * interval) return;
    // It has had no core, or has been in the kernel, where it may not be sampled.
    const std::optional<std::uint64_t> used = state_.cpu_time();
    if (!cpu_time_at_last_stack_) cpu_time_at_last_stack_ = used;
    if (used && *used - *cpu_time_at_last_stack_ < kMissablePerfSamples * interval) {
      if (run_.end != 0) note(time, format::HostState::kRunning, run_.frame);
      return;
    }
  } else if (perf_->was_refused() && feeds_gpu_) {
    time_without_perf_ += interval;
    if (time_without_perf_ > kTimeToCountAsIdle) part_.tell(no_perf_events());
  }
  feeds_gpu_ || is_first_ ? note(time, format::HostState::kRunning, 0) : end_run();
}

void SampledThread::note_native(std::uint64_t time, format::HostState state, const StackTop& top) {
  cpu_time_at_last_stack_.reset();
  const StackReader::NativeStack stack =
      top.instruction != 0 ? stacks_.native_stack(top, memory_) : StackReader::NativeStack{};
  stack.has_users_code || feeds_gpu_ || is_first_ ? note(time, state, stack.node) : end_run();
}

void SampledThread::note(std::uint64_t time, format::HostState state, FrameTree::Node node) {
  const bool is_same = run_.end != 0 && state == run_.state && node == run_.frame;
  if (!is_same && run_.end != 0) last_active_ = time;
  if (!is_same || time - run_.end > 3 * planned_wait_ + kLongestHoldUp) {
    // A sample of the kernel's may be a little later than our own look.
    if (time < run_.end && run_.end - time < kLongestHoldUp) time = run_.end;
    end_run();
    run_.start = time;
    run_.state = state;
    run_.frame = node;
    run_is_new_ = true;
  }
  run_.end = time;
}

void SampledThread::flush(std::uint64_t before) {
  if (run_.end == 0 || run_.start > before || (run_.start == run_.end && !run_is_new_)) return;
  part_.add(run_);
  run_.start = run_.end;
  run_is_new_ = false;
}

void SampledThread::rest() {
  end_run();
  perf_.reset();
}

void SampledThread::end_run() {
  flush(UINT64_MAX);
  run_.end = 0;
}

}  // namespace gprof::launcher
