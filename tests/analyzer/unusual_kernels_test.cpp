// Kernels whose figures can't be read as those of others.
#include <nlohmann/json.hpp>

#include "tests/analyzer/replayed_run.h"
#include "tests/support/analyzer_command.h"

namespace gprof::testing {
namespace {

using format::LaunchShape;

class UnusualKernels : public ::testing::Test, protected ReplayedRun {
 protected:
  nlohmann::json json() {
    return nlohmann::json::parse(analyzer_output({"report", path(), "--json"}));
  }

  std::vector<std::string> all(const char* table, const char* key) {
    const nlohmann::json whole = json();
    std::vector<std::string> values;
    for (const nlohmann::json& row : whole.at(table)) values.push_back(row.at(key));
    return values;
  }

  // The second starts 10 us into the first's 400 us, and ends 4 us after it.
  void start_early(std::uint32_t second_stream) {
    const LaunchShape first = app.shape("producer");
    const LaunchShape second = app.shape("consumer");
    for (std::uint64_t start = 1000; start < 4'000'000; start += 500'000) {
      app.launch(first, start, start + 400'000, {.stream = kDefaultStream});
      app.launch(second, start + 10'000, start + 404'000, {.stream = second_stream});
    }
  }
};

TEST_F(UnusualKernels, AnEarlyStartKeepsItsTimeAndIsRankedWithoutItsWaiting) {
  start_early(kDefaultStream);
  const nlohmann::json whole = json();
  const nlohmann::json& consumer = whole.at("kernels").at(1);
  EXPECT_EQ(consumer.at("total_ns"), 8 * 394'000);
  EXPECT_EQ(consumer.at("median_ns"), 394'000);
  EXPECT_EQ(consumer.at("waiting_ns"), 8 * 390'000);
  EXPECT_NEAR(consumer.at("share").get<double>(), 4.0 / 404, 1e-6);
  EXPECT_EQ(whole.at("kernels").at(0).at("waiting_ns"), 0);
  EXPECT_EQ(whole.at("time").at("kernel_ns"), 8 * 794'000);
  EXPECT_THAT(analyzer_output({"report", path()}),
              ::testing::AllOf(::testing::HasSubstr("Kernels 3.23 ms"),
                               ::testing::ContainsRegex("consumer +8 +32.0 us +1.0% +4.00 us"),
                               ::testing::HasSubstr("3.12 ms of consumer")));
}

TEST_F(UnusualKernels, AKernelBesideOneOfAnotherStreamDoesNotWait) {
  start_early(kDefaultStream + 1);
  EXPECT_EQ(json().at("time").at("waiting_ns"), 0);
}

TEST_F(UnusualKernels, ADebugBuildIsNamedFirstAndBlamedOnlyForWhatOptimisingCannotMend) {
  const LaunchShape debug{.flags = LaunchShape::kDebugBuild, .code = 1};
  app.write(format::Notice{"other", "Something else happened."});
  replay(launch(class_of(1, debug, "split_vector"), 1, 100), {.sectors = 16});
  replay(launch(class_of(1, debug, "strided"), 1, 100), {.sectors = 32});
  replay(launch(class_of(1, {.code = 1}, "optimised"), 1, 100), {.sectors = 16});
  EXPECT_THAT(all("notices", "code"), ::testing::ElementsAre("debug-build", "other"));
  EXPECT_THAT(all("notices", "message")[0],
              ::testing::HasSubstr("split_vector and strided. Build with -lineinfo"));
  EXPECT_THAT(all("findings", "kernel"), ::testing::ElementsAre("strided", "optimised"));
}

TEST_F(UnusualKernels, AGraphThatIsTracedWholeIsNotTakenForDamage) {
  const LaunchShape graph{
      .id = 99, .name = app.text("whole_graph_2"), .flags = LaunchShape::kLaunchesWork};
  app.record(graph);
  launch(graph, 2, 100);
  EXPECT_THAT(all("not_measured", "code"),
              ::testing::AllOf(::testing::SizeIs(3), ::testing::Each("device-launches")));
  EXPECT_TRUE(json().at("notices").empty());
}

// Steps of 1 ms, whose graph of 100 kernels starts when its call ends.
TEST(GraphTracing, IsNamedWhereTheGpuWaitsForIt) {
  const auto report = [](std::uint64_t call_ns) {
    ReplayedRun run;
    const LaunchShape kernel = run.app.shape("node");
    for (std::uint64_t step = 1'000'000; step < 40'000'000; step += 1'000'000) {
      const std::uint64_t start = step + 200'000;
      const std::uint32_t call = run.app.call("cuGraphLaunch", start - call_ns, start);
      for (std::uint32_t node = 0; node < 100; ++node) {
        run.app.launch(kernel, start + node * 7000, start + (node + 1) * 7000,
                       {.correlation = call, .graph = 1, .graph_node = node + 1});
      }
    }
    return nlohmann::json::parse(analyzer_output({"report", run.path(), "--json"})).at("notices");
  };
  EXPECT_THAT(report(200'000).at(0).at("message").get<std::string>(),
              ::testing::HasSubstr("up to 20% of a step"));
  EXPECT_TRUE(report(20'000).empty());
}

// Ten launches of a graph are timed by node. In 30 more, its node has an estimate.
TEST_F(UnusualKernels, EstimatesCountInTotalsAndInNoMedian) {
  const LaunchShape node = app.shape("node");
  for (std::uint64_t nth = 0; nth < 40; ++nth) {
    const std::uint64_t start = (nth + 1) * 100'000;
    const bool is_timed = nth < 10;
    app.launch(
        node, start, start + (is_timed ? 5000 : 7000),
        {.flags = is_timed ? 0 : format::KernelRecord::kEstimated, .graph = 1, .graph_node = 1});
  }
  const nlohmann::json kernel = json().at("kernels").at(0);
  EXPECT_EQ(kernel.at("timed_launches"), 10);
  EXPECT_EQ(kernel.at("estimated_launches"), 30);
  EXPECT_EQ(kernel.at("total_ns"), 10 * 5000 + 30 * 7000);
  EXPECT_EQ(kernel.at("median_ns"), 5000);
  EXPECT_EQ(kernel.at("max_ns"), 5000);
  EXPECT_TRUE(json().at("notices").empty());
  EXPECT_THAT(analyzer_output({"report", path()}), ::testing::HasSubstr("~260 us"));
}

TEST_F(UnusualKernels, ANodeThatIsOnlyAMomentHasNoDuration) {
  const LaunchShape node = app.shape("node");
  app.launch(node, 100'000, 105'000, {.graph = 1, .graph_node = 1});
  app.launch(node, 200'000, 200'000,
             {.flags = format::KernelRecord::kEstimated, .graph = 1, .graph_node = 1});
  const nlohmann::json kernel = json().at("kernels").at(0);
  EXPECT_EQ(kernel.at("launches"), 2);
  EXPECT_EQ(kernel.at("timed_launches"), 1);
  EXPECT_EQ(kernel.at("estimated_launches"), 0);
  EXPECT_EQ(kernel.at("min_ns"), 5000);
  EXPECT_EQ(json().at("invalid_times"), 0);
  EXPECT_THAT(analyzer_output({"export", path(), "--format", "csv"}),
              ::testing::HasSubstr(R"("node",200000,,false)"));
}

TEST_F(UnusualKernels, AParentIsNotJudgedByItsOwnGrid) {
  const LaunchShape parent{.grid = {1, 1, 1}, .flags = LaunchShape::kLaunchesWork, .code = 1};
  replay(launch(class_of(1, parent, "parent"), 5, 300), {.sectors = 32});
  EXPECT_THAT(all("notices", "code"), ::testing::ElementsAre("device-launches"));
  EXPECT_THAT(all("findings", "rule"), ::testing::ElementsAre("uncoalesced-global"));
  EXPECT_TRUE(json().at("kernels").at(0).at("achieved_occupancy").is_null());
}

TEST_F(UnusualKernels, ClustersLeaveTheOccupancyUnknown) {
  replay(launch(class_of(1, {.cluster = {2, 1, 1}, .code = 1}), 1, 100), {});
  EXPECT_TRUE(json().at("kernels").at(0).at("theoretical_occupancy").is_null());
  EXPECT_THAT(all("not_measured", "code"), ::testing::Contains("clusters"));
}

TEST_F(UnusualKernels, UncountedCopiesLeaveSharedTotalsUnknownAndTheOtherLinesJudged) {
  const Launches launches = launch(class_of(1), 1, 100);
  Code code = Code(1000).line(1).load(4, 4).line(2).shared(32, 1);
  code.records.front().flags = format::InstructionRecord::kUncountedCopy;
  app.replay(launches.shape, code, {format::kMemoryBefore, launches.duration, launches.duration},
             launches.correlations[0], 1);

  const nlohmann::json kernel = json().at("kernels").at(0);
  EXPECT_EQ(kernel.at("global_load_sectors"), 4000);
  for (const char* key :
       {"shared_wavefronts", "shared_ideal_wavefronts", "shared_bank_conflicts"}) {
    EXPECT_TRUE(kernel.at(key).is_null()) << key;
  }
  EXPECT_THAT(all("not_measured", "code"), ::testing::Contains("async-copies"));
  EXPECT_THAT(all("findings", "rule"), ::testing::ElementsAre("bank-conflict"));
  EXPECT_THAT(analyzer_output({"export", path(), "--format", "nvprof-metrics"}),
              ::testing::Not(::testing::ContainsRegex("shared_efficiency.*%")));
  EXPECT_THAT(analyzer_output({"check", path(), path()}),
              ::testing::HasSubstr("bank conflicts of asynchronous copies"));
}

TEST_F(UnusualKernels, NamesakesAreToldApartByTheirLabels) {
  replay(launch(class_of(1, {.code = 1}), 1, 200), {});
  replay(launch(class_of(1, {.code = 2}), 1, 100), {.sectors = 32});
  EXPECT_THAT(all("kernels", "label"), ::testing::ElementsAre("k", "k #2"));
  EXPECT_THAT(all("findings", "kernel_label"), ::testing::ElementsAre("k #2"));
  EXPECT_EQ(nlohmann::json::parse(analyzer_output({"diff", path(), path(), "--json"}))
                .at("findings")
                .at(0)
                .at("kernel_label"),
            "k #2");
  for (const char* table : {"launches", "kernels", "findings"}) {
    EXPECT_THAT(analyzer_output({"export", path(), "--format", "csv", "--table", table}),
                ::testing::ContainsRegex(",\"k #2\",?\r?\n$"));  // it has no FLOP/s
  }
}

}  // namespace
}  // namespace gprof::testing
