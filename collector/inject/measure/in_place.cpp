#include "collector/inject/measure/in_place.h"

#include "collector/inject/measure/readings.h"

namespace gprof::inject {
namespace {

class CountersInPlace final : public Measurement {
 public:
  CountersInPlace(Tools tools, ShapeEntry& shape, ReadLaunch launch)
      : tools_(tools),
        shape_(shape),
        launch_(launch),
        plan_(tools.instruments.metric_plan(shape.key.device)),
        reading_(tools, shape, launch, plan_.one_pass_groups.at(shape.metric_groups_done)) {
    // From CUPTI 13.3 on, the counters launch a kernel of their own, and it gets a record.
    tools.translator.begin_instrumented(launch.correlation, shape.key.kernel);
  }

  std::optional<Reason> finish(bool call_succeeded) override {
    tools_.translator.end_instrumented(launch_.correlation);
    if (!call_succeeded) {
      reading_.discard();
      return reason_for(Obstacle::kLaunchFailed);
    }
    std::optional<Reason> failure = reading_.take();
    if (!failure && ++shape_.metric_groups_done == plan_.one_pass_groups.size()) {
      shape_.needs.metrics = !plan_.one_pass_groups_cover_all;
    }
    return failure;
  }

 private:
  Tools tools_;
  ShapeEntry& shape_;
  ReadLaunch launch_;
  const MetricPlan& plan_;
  CounterReading reading_;
};

class SourceInPlace final : public Measurement {
 public:
  SourceInPlace(Tools tools, ShapeEntry& shape, ReadLaunch launch)
      : tools_(tools),
        shape_(shape),
        launch_(launch),
        reading_(tools, launch.context, shape.key.device) {
    tools.translator.begin_instrumented(launch.correlation);
  }

  std::optional<Reason> finish(bool call_succeeded) override {
    const Nanoseconds limit = generous_limit(tools_.bench.budget());
    std::optional<Reason> failure = reading_.take(shape_, launch_, limit);
    tools_.translator.end_instrumented(launch_.correlation);
    return call_succeeded ? failure : reason_for(Obstacle::kLaunchFailed);
  }

 private:
  Tools tools_;
  ShapeEntry& shape_;
  ReadLaunch launch_;
  SourceReading reading_;
};

class StallsInPlace final : public Measurement {
 public:
  StallsInPlace(Tools tools, ShapeEntry& shape, ReadLaunch launch)
      : tools_(tools),
        shape_(shape),
        correlation_(launch.correlation),
        session_(std::make_shared<cuda::StallSession>(launch.context, shape.durations.latest())) {
    tools.bench.let_program_launch();
  }

  std::optional<Reason> finish(bool call_succeeded) override {
    if (!call_succeeded) return reason_for(Obstacle::kLaunchFailed);
    cuda::StallSamples samples;
    try {
      if (!tools_.bench.wait_for_program(generous_limit(tools_.bench.budget()))) {
        tools_.bench.leave_for_later([stopped_with_this = std::move(session_)] {}, false);
        return reason_for(Obstacle::kOutlastedDeadline);
      }
      samples = session_->stop();
    } catch (const cuda::Error& error) {
      return reason_for(error);
    }
    tools_.instruments.note_success(Instrument::kStalls);
    if (tools_.bench.disturbed()) return reason_for(Obstacle::kDisturbed);
    if (samples.counts.empty()) return reason_for(Obstacle::kNoSamples);
    if (!tools_.results.write_stalls(shape_, correlation_, samples)) {
      return reason_for(Obstacle::kCountsDisagree);
    }
    shape_.needs.stalls = false;
    return std::nullopt;
  }

 private:
  Tools tools_;
  ShapeEntry& shape_;
  std::uint32_t correlation_;
  std::shared_ptr<cuda::StallSession> session_;
};

}  // namespace

std::unique_ptr<Measurement> measure_in_place(Step step, Tools tools, ShapeEntry& shape,
                                              const KernelLaunch& launch) {
  const ReadLaunch read{launch.context, launch.correlation, format::kMethodInPlace};
  if (step == Step::kStallsInPlace) {
    // CUPTI 12.6 takes a kernel that it traces as concurrent for its own, and drops the samples.
    if (cuda::cupti_is_of_cuda_12()) tools.bench.set_tracing(ActivityKinds::Mode::kSerialKernels);
    return std::make_unique<StallsInPlace>(tools, shape, read);
  }
  if (step == Step::kSourceInPlace) {
    tools.bench.set_tracing(ActivityKinds::Mode::kSerialKernels);
    return std::make_unique<SourceInPlace>(tools, shape, read);
  }
  return std::make_unique<CountersInPlace>(tools, shape, read);
}

}  // namespace gprof::inject
