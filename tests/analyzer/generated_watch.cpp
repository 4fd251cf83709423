#include "tests/analyzer/generated_watch.h"

namespace gprof::testing {
namespace {

constexpr std::uint64_t kWatchedSteps = 100;
constexpr std::uint64_t kWatchedStep = 10'000'000;
constexpr std::uint64_t kWatchedKernel = 8'000'000;

}  // namespace

format::WindowSummary usual_window(format::PartId process, std::uint64_t number) {
  constexpr std::uint64_t kLength = kWatchedSteps * kWatchedStep;
  constexpr std::uint64_t kBusy = kWatchedSteps * kWatchedKernel;
  return {.process = process,
          .number = number,
          .start = kEpoch + number * kWindowPeriod,
          .length_ns = kLength,
          .recorded_ns = kLength,
          .busy_ns = kBusy,
          .launches = kWatchedSteps,
          .kernel_ns = kBusy,
          .steps = kWatchedSteps,
          .step_ns = kWatchedStep,
          .step_launches = 1,
          .steps_ns = kLength,
          .steps_busy_ns = kBusy,
          .kernels = {{.name = "gemm", .launches = kWatchedSteps, .gpu_ns = kBusy}},
          .lines = {{"step", "/src/train.py", 10, kWatchedSteps, kBusy},
                    {"step", "/src/train.py", 20, 0, 0, kLength - kBusy}}};
}

std::string write_watched_run(GeneratedTrace& trace, std::uint64_t windows) {
  using State = format::GpuStateRecord;
  trace.run.mode = format::kModeWatch;
  GeneratedProcess& app = trace.process();
  const format::LaunchShape gemm = app.shape("gemm");
  for (std::uint64_t number = 0; number < windows; ++number) {
    format::WindowSummary summary = usual_window(app.id(), number);
    if (number == 3) {
      constexpr std::uint64_t kMore = 6'000'000;
      summary.step_ns += kMore;
      summary.steps_ns = summary.recorded_ns += kWatchedSteps * kMore;
      summary.lines.insert(summary.lines.begin() + 1,
                           {"load", "/src/train.py", 30, 0, 0, kWatchedSteps * kMore});
    }
    trace.from_launcher.emplace_back(summary);
    if (number + 2 < windows) continue;
    const std::uint64_t start = number * kWindowPeriod;
    app.open_window(number, start, start + summary.length_ns);
    for (std::uint64_t time = start; time < start + summary.length_ns; time += kWatchedStep) {
      app.launch(gemm, time, time + kWatchedKernel);
      if ((time - start) % (10 * kWatchedStep) != 0) continue;
      app.write_from_outside(
          std::vector{State{.time = kEpoch + time, .power_mw = 250'000, .known = State::kPower}});
    }
  }
  return trace.finish(windows * kWindowPeriod);
}

}  // namespace gprof::testing
