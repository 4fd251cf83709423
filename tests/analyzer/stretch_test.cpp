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

nlohmann::json steps_between(const std::string& path, double from, double to) {
  return nlohmann::json::parse(
      analyzer_output({"report", path, "--json", "--from", std::to_string(from), "--to",
                       std::to_string(to)}))["steps"];
}

// Each step of torch_training.py, some 7 ms, ends by updating 20 tensors with 3 kernels each.
TEST(Stretch, ThatIsTooBriefForTheStepsTakesNoLoopWithinThemForOne) {
  const std::string path = recording_path("pytorch");
  for (const double from : {9.2185, 9.2205, 9.2225, 9.2245}) {
    for (const double length : {0.007, 0.011, 0.015, 0.019}) {
      const nlohmann::json steps = steps_between(path, from, from + length);
      if (!steps.is_null() && steps["count"] > 0) {
        EXPECT_GT(steps["launches_per_step"], 20 * 3) << from << " + " << length;
      }
    }
  }
  EXPECT_GT(steps_between(path, 9.2185, 9.25)["launches_per_step"], 20 * 3);
}

// As a server's, whose tokens are its steps however seldom a request comes.
TEST(Stretch, KeepsALoopThatReadsEachResultThoughItMostlyIdles) {
  GeneratedTrace trace;
  const std::string path = record(trace, [](Program& run) {
    for (int request = 0; request < 5; ++request) {
      for (int token = 0; token < 30; ++token) run.forward().copy().idle(10);
      run.idle(500'000);
    }
  });
  EXPECT_EQ(steps_between(path, 0.4, 2.2)["median_ns"], 400'000);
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
  EXPECT_THAT(run_analyzer({"report", "--from", "0.15", "--to", "0.152", path}).out,
              ::testing::ContainsRegex("0.150000000.s.to.0.152000000.s"));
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
