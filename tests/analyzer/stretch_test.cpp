// Reports on a part of the run.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "analyzer/model/stretch.h"
#include "tests/analyzer/scripted_program.h"
#include "tests/support/analyzer_command.h"

namespace gprof::testing::scripted {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;

TEST(Stretch, HasNoMeasurementOfArgumentsThatRanOnlyOutsideIt) {
  analyzer::Trace trace;
  trace.duration = 100;
  for (const analyzer::Index config : {0, 1}) {
    trace.configs.emplace_back().launch.arguments = config + 1;
    trace.stall_samples.emplace_back().launch.config = config;
    analyzer::GpuOp& launch = trace.ops.emplace_back();
    launch.span = {50 * config, 50 * config + 10};
    launch.kind = analyzer::OpKind::kKernel;
    launch.detail = config;
  }
  analyzer::keep_stretch(trace, {40, 100});
  ASSERT_EQ(trace.stall_samples.size(), 1);
  EXPECT_EQ(trace.stall_samples[0].launch.config, 1);
}

TEST(Stretch, HasOnlyWhatBeganInIt) {
  GeneratedTrace trace;
  const std::string path = record(trace, [](Program& run) {
    for (int step = 0; step < 100; ++step) run.run("early", 400).idle(600);
    for (int step = 0; step < 100; ++step) run.run("late", 900).idle(100);
  });
  const auto json = nlohmann::json::parse(
      run_analyzer({"report", "--json", "--from", "0.011", "--to", "0.051", path}).out);
  ASSERT_EQ(json["kernels"].size(), 1);
  EXPECT_EQ(json["kernels"][0]["launches"], 40);
  EXPECT_EQ(json["time"]["run_ns"], 40'000'000);
  EXPECT_EQ(json["time"]["busy_ns"], 16'000'000);
  EXPECT_EQ(json["steps"]["count"], 40);
  EXPECT_THAT(run_analyzer({"report", "--from", "9", path}).err,
              HasSubstr("the run, which lasts 201 ms"));
  EXPECT_THAT(run_analyzer({"report", "--from", "0.1", "--to", "0.1", path}).err,
              HasSubstr("--to must be later"));
  EXPECT_EQ(run_analyzer({"report", "--from", "nan", path}).exit_code, 2);

  const auto late =
      nlohmann::json::parse(run_analyzer({"report", "--json", "--kernel", "^la", path}).out);
  ASSERT_EQ(late["kernels"].size(), 1);
  EXPECT_THAT(late["kernels"][0]["share"].get<double>(), DoubleNear(9.0 / 13, 1e-9));
}

}  // namespace
}  // namespace gprof::testing::scripted
