// A generated run whose launches are measured in replays, one after the other.
#pragma once

#include "tests/analyzer/generated_trace.h"

namespace gprof::testing {

class ReplayedRun {
 public:
  static constexpr std::uint64_t kReplayNs = 2'000'000'000;

  // Launches that are like one another.
  struct Launches {
    format::LaunchShape shape;
    std::uint64_t duration = 0;
    std::vector<std::uint32_t> correlations;
  };

  ReplayedRun() {
    trace.from_launcher = {format::ReplayTime{kReplayNs},
                           format::Skip{{}, format::kWhatSource, "budget", "no time was left"}};
  }

  format::LaunchShape class_of(std::uint64_t arguments, format::LaunchShape rest = {.code = 1},
                               const std::string& kernel = "k") {
    rest.arguments = arguments;
    return app.shape(kernel, rest);
  }

  Launches launch(const format::LaunchShape& shape, int count, std::uint64_t microseconds) {
    Launches launches{shape, microseconds * 1000};
    for (int nth = 0; nth < count; ++nth, now_ += launches.duration + 100) {
      launches.correlations.push_back(app.launch(shape, now_, now_ + launches.duration));
    }
    return launches;
  }

  // One that a fault kept from ending.
  std::uint32_t launch_for_ever(const format::LaunchShape& shape) {
    const std::uint32_t correlation = app.call("cuLaunchKernel", now_, now_ + 10);
    app.record(format::KernelRecord{.correlation = correlation, .shape = shape.id});
    return correlation;
  }

  struct Found {
    std::uint64_t sectors = 4;  // for each load, where 4 would do
    int instructions = 9;       // beside that load
    std::size_t launch = 0;     // that was captured
    const char* memory = format::kMemoryBefore;
    std::uint64_t counted_blocks = 0;
  };

  // Its metric "sectors" has the same number.
  void replay(const Launches& launches, const Found& found) {
    const format::Replay replay{found.memory, launches.duration, launches.duration};
    const std::uint32_t correlation = launches.correlations.at(found.launch);
    app.replay(launches.shape, Code(1000).line(1).plain(found.instructions).load(found.sectors, 4),
               replay, correlation, found.counted_blocks);
    app.write_afterwards(format::CounterMeasurement{key_of(launches.shape),
                                                    correlation,
                                                    format::kMethodReplay,
                                                    {{format::kCounterAchievedOccupancy, 0.5}},
                                                    {{"sectors", found.sectors}},
                                                    replay});
  }

  const std::string& path() {
    if (path_.empty()) path_ = trace.finish(now_);
    return path_;
  }

  GeneratedTrace trace;
  GeneratedProcess& app = trace.process();

 private:
  std::uint64_t now_ = 1000;
  std::string path_;
};

}  // namespace gprof::testing
