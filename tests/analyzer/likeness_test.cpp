// For which launches a replay's counts speak, and what the outputs say of the others.
#include "collector/format/likeness.h"

#include <nlohmann/json.hpp>

#include "tests/analyzer/replayed_run.h"
#include "tests/support/analyzer_command.h"

namespace gprof::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;

constexpr format::LaunchShape kVarying{.flags = format::LaunchShape::kArgumentsVary, .code = 1};

class Replays : public ::testing::Test, protected ReplayedRun {
 protected:
  nlohmann::json json() {
    return nlohmann::json::parse(analyzer_output({"report", path(), "--json"}));
  }
  nlohmann::json kernel() { return json().at("kernels").at(0); }
  std::string report() { return analyzer_output({"report", path()}); }

  // The code for what is not measured, or "" if it is.
  std::string gap(const std::string& what) {
    const nlohmann::json whole = json();
    for (const nlohmann::json& entry : whole.at("not_measured")) {
      if (entry.at("what") == what) return entry.at("code");
    }
    return "";
  }
};

TEST(Likeness, IsStricterWhereDurationsAreAllThereIsToGoBy) {
  const format::Replay exact{format::kMemoryBefore, 100'000, 100'000};
  EXPECT_TRUE(speaks_for(exact, 140'000, false));
  EXPECT_FALSE(speaks_for(exact, 140'000, true));
  EXPECT_FALSE(format::speaks_for({format::kMemoryLater, 100'000, 100'000}, 140'000, false));
  EXPECT_FALSE(speaks_for(exact, 200'000, false));
  EXPECT_FALSE(speaks_for(exact, 50'000, false));
  EXPECT_TRUE(format::speaks_for({format::kMemoryBefore, 900'000, 100'000}, 100'000, true))
      << "the captured launch was a cold one";
  EXPECT_TRUE(format::are_alike(1'000, 3'000, true));
}

TEST_F(Replays, OtherArgumentsGetNoFiguresThoughTheyTakeAsLong) {
  replay(launch(class_of(1), 1, 100), {});
  launch(class_of(8), 99, 100);
  EXPECT_EQ(kernel().at("source_share"), 0.01);
  EXPECT_EQ(kernel().at("counters_share"), 0.01);
  EXPECT_EQ(kernel().at("global_load_efficiency"), nullptr);
  EXPECT_EQ(kernel().at("achieved_occupancy"), nullptr);
  EXPECT_EQ(gap("source"), "budget");
  EXPECT_THAT(report(),
              AllOf(HasSubstr("No findings in the 1.0% of kernel time that was measured"),
                    HasSubstr("source counts of k, 99% of kernel time: no time was left")));
  EXPECT_THAT(analyzer_output({"report", path(), "--instructions", "k"}),
              HasSubstr("that take 1.0% of its time; too little"));
}

TEST_F(Replays, AWarmUpDoesNotSpeakForTheLongLaunchesOfItsClass) {
  const format::LaunchShape shape = class_of(1);
  replay(launch(shape, 1, 10), {.sectors = 32});
  launch(shape, 1, 990);
  EXPECT_EQ(kernel().at("source_share"), 0.01);
  EXPECT_EQ(kernel().at("global_load_efficiency"), nullptr);
  EXPECT_LE(json().at("findings").at(0).at("time_at_stake_ns"), 10'000);
}

TEST_F(Replays, TheFiguresAreThoseOfTheClassWithMostTime) {
  replay(launch(class_of(1), 2, 100), {});
  replay(launch(class_of(8), 5, 100), {.sectors = 32, .memory = format::kMemoryLater});
  launch(class_of(2), 3, 100);
  EXPECT_EQ(json().at("time").at("source_share"), 0.7);
  EXPECT_EQ(kernel().at("global_load_efficiency"), 4.0 / 32);
  EXPECT_EQ(kernel().at("replayed_on"), "later");
  EXPECT_EQ(gap("other_launches"), "budget");
  EXPECT_THAT(report(), AllOf(HasSubstr("some launches of k, 30% of kernel time"),
                              HasSubstr("a launch like those that take 50% of its time")));
  EXPECT_THAT(
      analyzer_output({"export", path(), "--format", "csv", "--table", "kernels"}),
      AllOf(HasSubstr(",source_share,counters_share,untraced_median_ns"), HasSubstr(",0.7,0.7,")));
}

TEST_F(Replays, TheOldLogGivesEachLaunchItsOwnClassesCountsOrNone) {
  replay(launch(class_of(1), 2, 100), {.sectors = 5});
  replay(launch(class_of(8), 2, 100), {.sectors = 32});
  launch(class_of(2), 1, 100);
  std::vector<std::string> rows = lines_of(analyzer_output(
      {"export", path(), "--format", "legacy-csv", "--columns", "gld_32b,sectors"}));
  std::erase_if(rows, [](const std::string& row) { return !row.starts_with("k,"); });
  EXPECT_THAT(rows, ElementsAre(EndsWith(",5000,5"), EndsWith(",5000,5"), EndsWith(",32000,32"),
                                EndsWith(",32000,32"), "k,100.000,0.000,1.000"));
}

TEST_F(Replays, ArgumentsThatVaryMakeOneClassIfTwoCapturesAgree) {
  launch(class_of(1), 2, 100);  // before they were seen to vary
  const Launches steps = launch(class_of(2, kVarying), 8, 100);
  replay(steps, {});
  replay(steps, {.launch = 7});
  EXPECT_EQ(kernel().at("source_share"), 1);
  EXPECT_EQ(gap("other_launches"), "");
}

TEST_F(Replays, ArgumentsThatVaryWithTheCountsAreSaidTo) {
  const Launches steps = launch(class_of(2, kVarying), 8, 100);
  replay(steps, {});
  replay(steps, {.sectors = 8, .launch = 7});
  EXPECT_EQ(gap("other_launches"), "counts-vary");
}

TEST_F(Replays, WaitingForTheKernelAheadIsNoPartOfALaunchsWork) {
  const format::LaunchShape shape = class_of(1);
  replay(launch(shape, 1, 10), {});
  app.launch(class_of(1, {.code = 2}, "ahead"), 20'000, 70'000);
  app.launch(shape, 21'000, 80'000);
  const nlohmann::json waiting = json().at("kernels").at(1);
  EXPECT_EQ(waiting.at("total_ns"), 10'000 + 59'000);
  EXPECT_EQ(waiting.at("source_share"), 1);
}

TEST_F(Replays, KernelsOfOneNameAreToldApartByTheirCode) {
  replay(launch(class_of(1, {.code = 10}), 3, 100), {});
  replay(launch(class_of(2, {.code = 20}), 1, 100), {.sectors = 32});
  launch(class_of(3, {.code = 10}), 1, 1);
  const nlohmann::json kernels = json().at("kernels");
  ASSERT_EQ(kernels.size(), 2);
  EXPECT_NE(kernels[0].at("label"), kernels[1].at("label"));
  EXPECT_EQ(kernels[0].at("launches"), 4);
  EXPECT_EQ(kernels[0].at("global_load_efficiency"), 1);
  EXPECT_EQ(kernels[1].at("global_load_efficiency"), 4.0 / 32);
}

TEST_F(Replays, OneRanksReplaySpeaksForTheOthersAndAddsNoProcess) {
  const Launches own = launch(class_of(1), 9, 100);
  replay(own, {});
  GeneratedProcess& other = trace.process({.pid = 42, .rank = 1}, hopper("GPU-b"));
  other.launch(other.shape("k", {.code = 1, .arguments = 1}), 0, own.duration);
  EXPECT_EQ(kernel().at("launches"), 10);
  EXPECT_EQ(kernel().at("source_share"), 1);
  EXPECT_EQ(json().at("processes").size(), 2);
  EXPECT_EQ(json().at("complete"), true);
}

TEST_F(Replays, AJoinedRunSpeaksOnlyForLikeLaunchesToo) {
  const format::LaunchShape shape = class_of(1);
  launch(shape, 1, 100);
  launch(shape, 1, 300);
  launch(class_of(8), 6, 100);
  GeneratedProcess& joined = trace.process({.untimed = true}, {});
  format::LaunchKey key = key_of(shape);
  key.kernel = joined.text("k");
  for (const std::uint32_t duration : {100'000, 300'000}) {
    joined.record(
        format::InstructionRecord{.measurement = duration, .function = key.kernel, .executed = 1});
    joined.write(format::SourceMeasurement{.key = key,
                                           .id = duration,
                                           .instruction_records = 1,
                                           .replay = {format::kMemoryBefore, duration, duration}});
  }
  EXPECT_EQ(kernel().at("source_share"), 0.4);
}

TEST_F(Replays, CountsOfSomeBlocksSaySo) {
  replay(launch(class_of(1), 1, 100'000), {.sectors = 32, .counted_blocks = 64});
  EXPECT_EQ(kernel().at("counted_blocks"), 64);
  EXPECT_THAT(json().at("findings").at(0).at("message").get<std::string>(),
              HasSubstr("scaled up from 64 of 4,096 blocks"));
}

TEST_F(Replays, TheCostOfTracingGivesAnUntracedTimeAndChangesNoOther) {
  launch(class_of(1), 5, 500);
  const format::LaunchShape lesser = class_of(1, {.grid = {65536, 1, 1}, .code = 1});
  launch(lesser, 3, 100);
  app.write_afterwards(format::TracingCost{key_of(lesser), 8'000});
  const nlohmann::json shapes = kernel().at("shapes");
  EXPECT_EQ(shapes.at(0).at("untraced_median_ns"), nullptr);
  EXPECT_EQ(shapes.at(1).at("untraced_median_ns"), 92'000);
  EXPECT_EQ(shapes.at(1).at("median_ns"), 100'000);
  EXPECT_THAT(analyzer_output({"report", path(), "--summary"}),
              HasSubstr("k (grid 65536, block 256) takes 92.0 us"));
}

TEST_F(Replays, TheirTimeAndThatOfCapturesIsOursAndNoLaunchIsEstimated) {
  const format::LaunchShape polling =
      class_of(1, {.flags = format::LaunchShape::kMayWait, .code = 1});
  app.overhead(format::OverheadKind::kTracing, 2'000'000, 7'000'000);
  app.launch(polling, 4'000'000, 8'000'000);
  launch(polling, 1, 10);
  const std::string whole = trace.finish(10'000'000);
  const auto figures = nlohmann::json::parse(analyzer_output({"report", whole, "--json"}));
  EXPECT_EQ(figures.at("time").at("replay_ns"), kReplayNs);
  EXPECT_EQ(figures.at("time").at("kernel_ns"), 4'010'000);
  EXPECT_THAT(analyzer_output({"report", whole}),
              ::testing::ContainsRegex("2.00 ms.of.the.profiler.s.pauses.and.2.00.s.of.replays"));
}

TEST_F(Replays, AGraphOfARunThatWasKilledIsNotBlamedOnAnOldRelease) {
  trace.from_launcher.clear();
  app.launch(class_of(1), 10, 500, {.graph = 1});
  EXPECT_EQ(gap("source"), "run-ended");
}

}  // namespace
}  // namespace gprof::testing
