// A generated run on a GPU of round numbers, for the tests of verdicts and rules.
#pragma once

#include <gtest/gtest.h>

#include <sstream>

#include "analyzer/report/report.h"
#include "tests/analyzer/generated_trace.h"

namespace gprof::testing {

inline constexpr std::uint64_t kUs = 1000;
inline constexpr std::uint64_t kMs = 1000 * kUs;

// 100 SMs, and a peak of 2 x 1 GHz x 500 bytes = 1,000 GB/s.
inline format::DeviceInfo round_gpu() {
  format::DeviceInfo device = hopper();
  device.sm_count = 100;
  device.clock_khz = 1'000'000;
  device.memory_clock_khz = 1'000'000;
  device.memory_bus_bits = 4000;
  device.pcie_generation = 5;
  device.pcie_lanes = 16;
  return device;
}

// Shares of each unit's peak.
struct Busy {
  double dram = 0.1;
  double issue = 0.1;
  double l1 = 0.1;
  double tensor = 0;
  double fp64 = 0;
  const char* unread = "";                     // a counter that the GPU did not give
  std::map<std::string, double> further = {};  // none, as in an older trace
};

struct Scenario {
  GeneratedTrace generated;
  GeneratedProcess& app = generated.process({.pid = 41, .name = "app"}, round_gpu());
  Loaded loaded;

  // As read on a launch of 100 us.
  void count(const format::LaunchShape& shape, Busy busy) {
    format::CounterMeasurement measured{
        .key = key_of(shape),
        .counters = {{format::kCounterDurationNs, 100e3},
                     {format::kCounterDramReadBytes, busy.dram * 75e6},
                     {format::kCounterDramWriteBytes, busy.dram * 25e6},
                     {format::kCounterIssueBusy, busy.issue},
                     {format::kCounterL1Busy, busy.l1},
                     {format::kCounterL2Busy, 0.1},
                     {format::kCounterTensorBusy, busy.tensor},
                     {format::kCounterFp64Busy, busy.fp64}}};
    measured.counters.merge(busy.further);
    measured.counters.erase(busy.unread);
    app.write(measured);
  }

  // With a call that ends as the kernel starts.
  void launch(const format::LaunchShape& shape, std::uint64_t start, std::uint64_t duration) {
    app.launch(shape, start, start + duration,
               {.correlation = app.call("cuLaunchKernel", start - kUs, start)});
  }

  // Ends the run. "warning too-few-blocks; note tail-wave"
  std::string judge(std::uint64_t end = 1000 * kMs) {
    loaded = generated.load(end);
    std::string text;
    for (const analyzer::Finding& finding : loaded.analysis.findings) {
      if (!text.empty()) text += "; ";
      text += std::string(name_of(finding.severity)) + " " + std::string(finding.rule);
    }
    return text;
  }

  [[nodiscard]] const analyzer::Finding& top() const { return loaded.analysis.findings.at(0); }
  [[nodiscard]] const analyzer::ShapeStats& main_shape() const {
    return loaded.analysis.kernels.at(0).main_shape();
  }

  template <class Write>
  [[nodiscard]] std::string written_by(Write write) const {
    std::ostringstream out;
    if constexpr (std::is_invocable_v<Write, analyzer::Trace, analyzer::Analysis, std::ostream&>) {
      write(loaded.trace, loaded.analysis, out);
    } else {
      write(loaded.trace, loaded.analysis, "TRACE", out);
    }
    return out.str();
  }
  [[nodiscard]] std::string summary() const {
    std::ostringstream out;
    write_summary(loaded.trace, loaded.analysis, "run.gprof", out);
    return out.str();
  }
};

}  // namespace gprof::testing
