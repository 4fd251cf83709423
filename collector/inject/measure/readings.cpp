#include "collector/inject/measure/readings.h"

namespace gprof::inject {

using namespace std::chrono_literals;

Nanoseconds generous_limit(const Budget& budget) {
  return budget.left() + 2s;
}

CounterReading::CounterReading(Tools tools, ShapeEntry& shape, ReadLaunch launch,
                               const cuda::MetricGroup& group)
    : tools_(tools),
      shape_(shape),
      launch_(launch),
      session_(tools.instruments.counters(launch.context, shape.key.device, group)) {
  session_.start(group);
}

std::optional<Reason> CounterReading::take() {
  cuda::MetricValues values;
  try {
    session_.stop();
    values = session_.read(warps_of(shape_.key));
  } catch (const cuda::Error& error) {
    return tools_.instruments.note_failure(Instrument::kCounters, error);
  }
  tools_.instruments.note_success(Instrument::kCounters);
  if (tools_.bench.disturbed()) return reason_for(Obstacle::kDisturbed);

  shape_.values.merge(values);
  shape_.needs.counters = false;
  shape_.instructions = cuda::instructions_in(shape_.values);
  tools_.results.write_counters(shape_, launch_.correlation, launch_.method);
  return std::nullopt;
}

void CounterReading::discard() {
  try {
    session_.stop();
  } catch (const cuda::Error&) {
    // With no kernel there may be nothing to decode.
  }
}

SourceReading::SourceReading(Tools tools, CUcontext context, std::uint32_t device)
    : tools_(tools), context_(context), session_(tools.instruments.source(device)) {
  session_.start(context);
}

SourceReading::Counts SourceReading::stop(Nanoseconds limit) {
  try {
    if (!tools_.bench.wait(limit)) {
      tools_.bench.leave_for_later(
          [&session = session_, context = context_] { session.abandon(context); }, true);
      return {.failure = reason_for(Obstacle::kOutlastedDeadline)};
    }
  } catch (const cuda::Error& error) {
    session_.abandon(context_);
    return {.failure = reason_for(error)};
  }
  try {
    Counts counts{session_.stop(context_)};
    tools_.instruments.note_success(Instrument::kSource);
    if (tools_.bench.disturbed()) counts.failure = reason_for(Obstacle::kDisturbed);
    return counts;
  } catch (const cuda::Error& error) {
    return {.failure = tools_.instruments.note_failure(Instrument::kSource, error)};
  }
}

std::optional<Reason> SourceReading::take(ShapeEntry& shape, ReadLaunch launch, Nanoseconds limit) {
  const Counts counts = stop(limit);
  if (counts.failure) return counts.failure;
  if (!tools_.results.write_source({shape.key, launch.correlation, launch.method},
                                   shape.kernel.name, warps_of(shape.key), counts.functions)) {
    return reason_for(Obstacle::kCountsDisagree);
  }
  shape.needs.source = false;
  return std::nullopt;
}

}  // namespace gprof::inject
