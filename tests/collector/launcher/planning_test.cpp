// Which captures are replayed first, and which replays are believed.
#include <gmock/gmock.h>

#include "collector/launcher/measure/launch_weights.h"
#include "collector/launcher/measure/plan.h"
#include "collector/launcher/measure/verification.h"

namespace gprof::launcher {
namespace {

using ::testing::ElementsAre;

constexpr std::uint64_t kMs = 1'000'000;

class Planning : public ::testing::Test {
 protected:
  // A class with so many launches of each duration.
  void traced(const std::string& kernel, const std::map<std::uint64_t, int>& launches) {
    classes.push_back({.kernel = kernel});
    for (const auto& [duration, count] : launches) {
      for (int launch = 0; launch < count; ++launch) classes.back().add(duration);
    }
  }

  // Of the latest class, with a node for each duration.
  store::Capture& captured(const std::vector<std::uint64_t>& durations) {
    const auto correlation = static_cast<std::uint32_t>(log.captures.size());
    classes.back().captured_ns[{1, correlation}] = durations;
    const store::Step step{.launch = {.kernel = classes.back().kernel}};
    return log.captures.emplace_back(store::Capture{
        .process = 1, .correlation = correlation, .steps = std::vector(durations.size(), step)});
  }

  // The captures' positions, in the order in which they get measured.
  std::vector<std::size_t> order(bool graphs_first = false) {
    Plan plan(classes, log, graphs_first);
    std::vector<std::size_t> positions;
    for (auto ranking = plan.ranking(); !ranking.empty(); ranking = plan.ranking()) {
      ranking.front()->was_tried = true;
      plan.note_measured(*ranking.front());
      positions.push_back(ranking.front()->position);
    }
    measured_share = plan.measured_share();
    return positions;
  }

  Candidate first_candidate() { return Plan(classes, log, false).candidates().at(0); }

  std::vector<TracedClass> classes;
  store::Log log;
  double measured_share = 0;
};

TEST_F(Planning, GoesByShareOfTimeAndNotByTheLengthOfALaunch) {
  traced("long", {{20 * kMs, 1}});
  captured({20 * kMs});
  traced("frequent", {{kMs, 70}});
  captured({kMs});
  traced("never captured", {{kMs, 10}});
  EXPECT_THAT(order(), ElementsAre(1, 0));
  EXPECT_DOUBLE_EQ(measured_share, 0.9);
}

TEST_F(Planning, AWarmUpComesAfterTheRealLaunchesAndASecondCaptureOfThoseNever) {
  traced("k", {{4'000, 1}, {5 * kMs, 10}});
  for (const std::uint64_t duration : {5 * kMs, 5 * kMs, std::uint64_t{4'000}})
    captured({duration});
  EXPECT_THAT(order(), ElementsAre(1, 2));
  EXPECT_DOUBLE_EQ(measured_share, 1);
}

TEST_F(Planning, GoesByTheSteadyStepsAndNeverMeasuresWhatAnAutotunerRejected) {
  for (const auto& [kernel, duration] : {std::pair{"tuned", kMs},
                                         {"tuned", 9 * kMs},
                                         {"init", 8 * kMs},
                                         {"long", 9 * kMs},
                                         {"brief", kMs / 10}}) {
    classes.push_back(
        {.kernel = kernel, .key = {.code = static_cast<std::uint32_t>(classes.size())}});
    captured({duration}).steps[0].launch.key = classes.back().key;
  }
  std::vector<TracedLaunch> launches;
  std::uint64_t now = 0;
  const auto launch = [&](std::uint32_t traced) {
    const std::uint64_t duration = classes[traced].captured_ns.begin()->second.front();
    launches.push_back({now, duration, static_cast<std::uint32_t>(launches.size() + 1), traced});
    now += duration;
  };
  launch(2);
  for (std::uint32_t trial = 0; trial < 200; ++trial) launch(trial / 100);
  for (int step = 0; step < 30; ++step) {
    for (const std::uint32_t traced : {3, 0, 4}) launch(traced);
  }
  add_weighed(launches, classes);
  EXPECT_THAT(order(), ElementsAre(3, 0, 4, 2));
}

TEST_F(Planning, MemoryTakenBeforehandWinsOverMemoryTakenLaterOrInPart) {
  traced("k", {{kMs, 10}});
  captured({kMs});
  captured({kMs}).inexact = true;
  captured({kMs}).incomplete = true;
  Plan plan(classes, log, false);
  std::vector<std::pair<std::string, bool>> ranked;
  for (const Candidate* each : plan.ranking()) {
    ranked.emplace_back(each->replay.memory, needs_verifying(*each));
  }
  EXPECT_EQ(ranked, (decltype(ranked){{"before", false}, {"later", true}, {"part", true}}));
  log.captures[0].steps[0].launch.may_wait = true;
  EXPECT_TRUE(needs_verifying(first_candidate()));
}

TEST_F(Planning, AClassWhoseArgumentsVaryIsMeasuredTwice) {
  traced("k", {{kMs, 100}});
  classes.back().arguments_vary = true;
  for (int capture = 0; capture < 4; ++capture) captured({kMs});
  EXPECT_EQ(order().size(), 2);
}

TEST_F(Planning, AGraphOffersEachDurationOnceAndCanBePutFirst) {
  traced("plain", {{100 * kMs, 1}});
  captured({100 * kMs});
  traced("node", {{kMs, 2}, {9 * kMs, 1}});
  captured({kMs, kMs, 9 * kMs}).is_graph = true;
  std::vector<std::size_t> steps;
  Plan plan(classes, log, false);
  for (const Candidate* each : plan.ranking()) steps.push_back(each->step);
  EXPECT_THAT(steps, ElementsAre(0, 2, 0));
  EXPECT_THAT(order(/*graphs_first=*/true), ElementsAre(1, 1, 0));
}

replay::Reply took(std::uint64_t nanoseconds) {
  return {.shortest_ns = nanoseconds, .longest_ns = nanoseconds};
}

TEST_F(Planning, AReplayMustTakeAsLongAsItsLaunchOrAsMostOfItsClass) {
  traced("k", {{kMs / 10, 5}, {kMs, 1}, {4 * kMs, 10}});
  captured({kMs}).inexact = true;
  EXPECT_EQ(matching_duration(first_candidate(), took(kMs * 11 / 10)), kMs);
  EXPECT_EQ(matching_duration(first_candidate(), took(4 * kMs)), 4 * kMs);
  EXPECT_EQ(matching_duration(first_candidate(), took(kMs / 10)), std::nullopt);
  EXPECT_EQ(matching_duration(first_candidate(), took(20 * kMs)), std::nullopt);
  log.captures[0].regions = {{.managed = true, .contents = {.bytes = 64 << 20}}};
  EXPECT_EQ(matching_duration(first_candidate(), took(kMs / 10)), kMs) << "it had page faults";
}

replay::Reply counted(const format::InstructionRecord& record, std::uint64_t output = 0) {
  return {.output = output, .functions = {{"k", {record}}}};
}

TEST(Verification, AnInstrumentedRunMatchesByItsOutputOrItsInstructions) {
  const replay::Reply plain{.output = 7};
  const cuda::MetricValues counters = {{"smsp__inst_executed.sum", 1000},
                                       {"l1tex__t_sectors_pipe_lsu.sum", 64}};
  EXPECT_TRUE(did_the_same(counted({.executed = 10}, 7), plain, counters, true));
  EXPECT_TRUE(did_the_same(counted({.executed = 1005}, 8), plain, counters, true));
  EXPECT_FALSE(did_the_same(counted({.executed = 500}, 8), plain, counters, false));
  // With nothing to go by, only a clock could have ended it early.
  EXPECT_TRUE(did_the_same(counted({}, 8), plain, {}, false));
  EXPECT_FALSE(did_the_same(counted({}, 8), plain, {}, true));
  const replay::Reply repeated{.output = 7, .input = 7};
  EXPECT_FALSE(did_the_same(counted({.executed = 10}, 7), repeated, counters, true));
  EXPECT_TRUE(did_the_same(counted({.executed = 10, .sectors = 64}, 7), repeated, counters, true));
  EXPECT_FALSE(includes_children(counted({.executed = 10}), counters));
  EXPECT_TRUE(includes_children(counted({.executed = 900}), counters));
  replay::Reply some_blocks = counted({.executed = 500}, 7);
  some_blocks.blocks = 4;
  EXPECT_FALSE(did_the_same(some_blocks, plain, counters, false));
}

TEST(Verification, CountsOfSomeBlocksAreScaledToAll) {
  replay::Reply reply = counted({.offset = 16, .line = 3, .executed = 8, .divergent_branches = 4});
  scale_up(reply, 1000);
  const format::InstructionRecord& record = reply.functions[0].instructions[0];
  EXPECT_EQ(record.executed, 8);
  reply.blocks = 4;
  scale_up(reply, 1000);
  EXPECT_EQ(std::tuple(record.offset, record.line, record.executed, record.divergent_branches),
            std::tuple(16, 3, 2000, 1000));
}

TEST(Verification, TrafficIsJudgedInBothKindsOfMemory) {
  const replay::Reply clean =
      counted({.sectors = 400, .ideal_sectors = 400, .wavefronts = 100, .ideal_wavefronts = 100});
  EXPECT_FALSE(has_waste(clean));
  EXPECT_TRUE(have_equal_traffic(clean, clean));
  for (const auto count :
       {&format::InstructionRecord::sectors, &format::InstructionRecord::wavefronts}) {
    replay::Reply wasteful = clean;
    wasteful.functions[0].instructions[0].*count *= 2;
    EXPECT_TRUE(has_waste(wasteful));
    EXPECT_FALSE(have_equal_traffic(clean, wasteful));
  }
}

}  // namespace
}  // namespace gprof::launcher
