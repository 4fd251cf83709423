#include "collector/inject/measure/replay.h"

#include "collector/cuda/cache_cleaner.h"

namespace gprof::inject {
namespace {

using namespace std::chrono_literals;

// Such a kernel may be waiting for the very thread that we hold.
constexpr Nanoseconds kPatienceIfItMayWait = 100ms;
// A replay can't be left running, since the program's results are not in place until it ends.
constexpr Nanoseconds kPatienceWithReplay = 1h;

}  // namespace

Replay::Replay(Tools tools, ShapeEntry& shape, const KernelLaunch& launch,
               std::function<Needs()> affordable, Obstacle& ruled_out)
    : tools_(tools),
      shape_(shape),
      launch_(launch),
      read_{launch.context, launch.correlation, format::kMethodReplay},
      affordable_(std::move(affordable)),
      ruled_out_(ruled_out) {
  before_ = std::make_shared<cuda::Checkpoint>(launch.context);
  tools.bench.let_program_launch();
}

std::optional<Reason> Replay::finish(bool call_succeeded) {
  if (!call_succeeded) return reason_for(Obstacle::kLaunchFailed);
  try {
    const Nanoseconds half_the_rest = tools_.bench.budget().left() / 2;
    if (!tools_.bench.wait_for_program(shape_.facts.may_wait_for_others()
                                           ? kPatienceIfItMayWait
                                           : std::max(kPatienceIfItMayWait, half_the_rest))) {
      tools_.bench.leave_for_later([freed_with_this = std::move(before_)] {}, false);
      return reason_for(Obstacle::kOutlastedDeadline);
    }
    if (tools_.bench.disturbed()) return reason_for(Obstacle::kDisturbed);
    if (!affordable_().any()) return std::nullopt;

    tools_.bench.set_tracing(ActivityKinds::Mode::kSuspended);
    cuda::Checkpoint results(launch_.context);
    try {
      take_readings();
    } catch (const std::exception& error) {
      failure_ = reason_for(error);
    }
    put_back(results);
    return failure_;
  } catch (const cuda::Error& error) {
    return reason_for(error);  // before anything was rewound
  }
}

void Replay::take_readings() {
  // Counters first: their instruction count tells what the source counts will cost.
  if (const Needs needs = affordable_(); needs.counters || needs.metrics) {
    read_counters(needs.metrics);
  }
  if (affordable_().source) read_source();
}

void Replay::read_counters(bool with_all_metrics) {
  const MetricPlan& plan = tools_.instruments.metric_plan(shape_.key.device);
  rewind();
  cuda::CacheCleaner cleaner(shape_.key.device);
  cleaner.clean();
  wait_for_replay();

  std::optional<CounterReading> reading;
  try {
    reading.emplace(tools_, shape_, read_,
                    with_all_metrics ? plan.all : plan.one_pass_groups.front());
  } catch (const cuda::Error& error) {
    failure_ = tools_.instruments.note_failure(Instrument::kCounters, error);
    return;
  }
  try {
    launch_.repeat();
    wait_for_replay();
  } catch (const cuda::Error&) {
    reading->discard();
    throw;
  }
  if (std::optional<Reason> failure = reading->take()) {
    failure_ = std::move(failure);
  } else if (with_all_metrics) {
    shape_.needs.metrics = false;
  }
}

void Replay::read_source() {
  rewind();
  std::optional<SourceReading> reading;
  try {
    reading.emplace(tools_, launch_.context, shape_.key.device);
  } catch (const cuda::Error& error) {
    failure_ = tools_.instruments.note_failure(Instrument::kSource, error);
    return;
  }
  try {
    launch_.repeat();
  } catch (const cuda::Error&) {
    reading->stop(kPatienceWithReplay);
    throw;
  }
  if (std::optional<Reason> failure = reading->take(shape_, read_, kPatienceWithReplay)) {
    failure_ = std::move(failure);
  }
}

void Replay::rewind() {
  try {
    before_->restore();
  } catch (const cuda::Error&) {
    ruled_out_ = Obstacle::kRestoreFailed;
    throw;
  }
}

void Replay::wait_for_replay() {
  if (!tools_.bench.wait(kPatienceWithReplay)) throw cuda::Error("a replay did not end");
}

void Replay::put_back(cuda::Checkpoint& results) {
  std::string cause = "another thread used the GPU meanwhile";
  try {
    results.restore();
    if (!tools_.bench.disturbed()) return;
  } catch (const cuda::Error& error) {
    cause = error.what();
  }
  ruled_out_ = Obstacle::kRestoreFailed;
  const std::string message =
      "THE RESULTS OF THIS RUN CAN'T BE TRUSTED. Device memory could not "
      "be put back after a replay (" +
      cause + "). Run again with --no-replay.";
  tools_.session.recorder().store(format::Notice{"restore-failed", message});
  tell_user(message);
}

}  // namespace gprof::inject
