// Generated jobs of several ranks. Each expected value follows from the job's plan.
#include <gmock/gmock.h>

#include <random>

#include "analyzer/job/job.h"
#include "tests/analyzer/generated_job.h"

namespace gprof::testing {
namespace {

using analyzer::CollectiveTotal;
using analyzer::Finding;
using analyzer::Index;
using analyzer::Time;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr Time kMilli = 1'000'000;

class Ranks : public ::testing::Test {
 protected:
  void run() {
    GeneratedTrace& trace = traces.emplace_back();
    job = analyzer::analyze_job(write_job(trace, plan));
  }

  [[nodiscard]] std::vector<std::string_view> rules() const {
    std::vector<std::string_view> found;
    found.reserve(job.analysis.findings.size());
    for (const Finding& finding : job.analysis.findings) found.push_back(finding.rule);
    return found;
  }

  [[nodiscard]] const Finding& only(std::string_view rule) const {
    EXPECT_THAT(rules(), ::testing::ElementsAre(rule));
    return job.analysis.findings.at(0);
  }

  [[nodiscard]] const CollectiveTotal& all_reduce() const {
    return job.analysis.collectives.totals.at(0);
  }

  static JobPlan::ByRankAndStep longer_on(std::uint32_t slow, Time usual, Time extra) {
    return [=](std::uint32_t rank, std::uint32_t /*step*/) {
      return usual + (rank == slow ? extra : 0);
    };
  }

  // No two steps are alike, as in a real job.
  static JobPlan::ByRankAndStep uneven(Time least, Time spread) {
    return [=](std::uint32_t rank, std::uint32_t step) {
      return least + std::mt19937(rank * 1000 + step)() % spread;
    };
  }

  JobPlan plan;
  std::deque<GeneratedTrace> traces;
  analyzer::Job job;
};

TEST_F(Ranks, ABalancedJobGetsNoFinding) {
  run();
  EXPECT_THAT(rules(), IsEmpty());
  EXPECT_EQ(job.analysis.kernels.back().main_shape().verdict.bound, std::nullopt);  // of AllReduce
  EXPECT_THAT(job.loaded, IsEmpty());
  EXPECT_THAT(job.trace.ops, IsEmpty());
  EXPECT_EQ(all_reduce().launches, 4 * 20);
  EXPECT_EQ(all_reduce().known_waiting(), 0);
  EXPECT_EQ(all_reduce().transfer(), 4 * 20 * 500'000);
  EXPECT_EQ(all_reduce().exposed, 4 * 20 * 500'000);
  EXPECT_EQ(all_reduce().bytes, 64 << 20);
  EXPECT_DOUBLE_EQ(*all_reduce().bus_bandwidth(), (64 << 20) * (2 * 3 / 4.0) / 500e-6);
}

TEST_F(Ranks, NoiseMakesNoStraggler) {
  plan.computing = uneven(10 * kMilli, 3 * kMilli);
  for (const std::uint32_t ranks : {2, 3, 8, 32}) {
    plan.ranks = ranks;
    run();
    EXPECT_THAT(rules(), IsEmpty()) << ranks;
    EXPECT_GT(all_reduce().known_waiting(), 0);
  }
}

TEST_F(Ranks, NeitherALateStartNorOneHoldUpMakesAStraggler) {
  for (const std::uint32_t late : {0, 7}) {
    plan.preparing = [=](std::uint32_t rank, std::uint32_t step) {
      return rank == 1 && step == late ? 500 * kMilli : 0;
    };
    run();
    EXPECT_THAT(rules(), IsEmpty()) << late;
    EXPECT_EQ(all_reduce().known_waiting(), 3 * 500 * kMilli);
  }
}

TEST_F(Ranks, ASlowGpuIsTheStraggler) {
  plan.computing = longer_on(2, 10 * kMilli, 4 * kMilli);
  run();
  const Finding& finding = only("straggler");
  EXPECT_EQ(finding.severity, analyzer::Severity::kWarning);
  EXPECT_EQ(finding.process, 2);
  EXPECT_EQ(finding.time_at_stake, 3 * 19 * 4 * kMilli);  // the first collective is left out
  EXPECT_THAT(finding.message,
              AllOf(HasSubstr("19 of its 19 collectives was rank 2"),
                    HasSubstr("take 280 ms, against 200 ms"), HasSubstr("launches are the same")));
  EXPECT_EQ(all_reduce().known_waiting(), 3 * 20 * 4 * kMilli);
  EXPECT_EQ(all_reduce().transfer(), 4 * 20 * 500'000);
  EXPECT_EQ(job.analysis.processes[0].waiting, 20 * 4 * kMilli);
  EXPECT_EQ(job.analysis.processes[2].waiting, 0);

  const analyzer::Trace unfolded = analyzer::with_events(job, {2});
  const Index example = unfolded.find(finding.example);
  ASSERT_NE(example, analyzer::kNone);
  EXPECT_EQ(unfolded.ops[example].span.duration(), 500'000);
}

TEST_F(Ranks, ASlowHostIsTheStragglerEvenIfItStartedFirst) {
  plan.preparing = [](std::uint32_t rank, std::uint32_t step) -> std::uint64_t {
    if (step == 0) return rank == 3 ? 0 : 200 * kMilli;
    return rank == 3 ? 5 * kMilli : 0;
  };
  run();
  EXPECT_EQ(only("straggler").process, 3);
  EXPECT_THAT(only("straggler").message,
              AllOf(HasSubstr("idle for 95.0 ms"), HasSubstr("\"load batch\"")));
  EXPECT_EQ(job.analysis.times.gpus[3].between_work, 19 * 5 * kMilli);
  EXPECT_EQ(job.analysis.times.gpus[0].between_work, 0);
}

TEST_F(Ranks, TheRanksOfASlowHostAreNamedTogether) {
  plan.ranks = 8;
  plan.ranks_per_host = 2;
  plan.computing = [](std::uint32_t rank, std::uint32_t step) {
    return uneven(rank / 2 == 2 ? 14 * kMilli : 10 * kMilli, kMilli / 4)(rank, step);
  };
  run();
  EXPECT_EQ(only("straggler").process / 2, 2);
  EXPECT_THAT(only("straggler").message, HasSubstr("all on node2"));
}

TEST_F(Ranks, ALongTransferIsExposedUnlessComputeHidesIt) {
  plan.transfer = 5 * kMilli;
  run();
  EXPECT_EQ(only("exposed-communication").time_at_stake, 4 * 20 * 5 * kMilli);
  EXPECT_THAT(only("exposed-communication").title, AllOf(HasSubstr("AllReduce"), HasSubstr("33%")));
  plan.hides_transfer = true;
  run();
  EXPECT_THAT(rules(), IsEmpty());
  EXPECT_EQ(all_reduce().exposed, 0);
}

TEST_F(Ranks, WaitingThatComputeHidesMakesNoStraggler) {
  GeneratedTrace trace;
  for (const int rank : {0, 1}) {
    GeneratedProcess& process =
        trace.process({.host = "here", .rank = rank}, hopper("GPU-" + std::to_string(rank)));
    const format::LaunchShape work = process.shape("work");
    const format::LaunchShape reduce = process.shape("ncclDevKernel_AllReduce");
    for (Time start = 0; start < 200 * kMilli; start += 20 * kMilli) {
      process.launch(work, start, start + 19 * kMilli);
      process.launch(reduce, start + (rank == 1 ? 9 : 2) * kMilli, start + 10 * kMilli,
                     {.stream = 9});
      process.launch(reduce, start + 19 * kMilli, start + 20 * kMilli, {.stream = 9});
    }
  }
  job = analyzer::analyze_job(trace.finish(200 * kMilli));
  EXPECT_EQ(all_reduce().known_waiting(), 10 * 7 * kMilli);
  EXPECT_THAT(rules(), IsEmpty());
}

TEST_F(Ranks, ACallThatNeededNoKernelIsNoPartOfTheNext) {
  GeneratedTrace trace;
  GeneratedProcess& process = trace.process();
  for (const std::uint64_t call : {1, 2}) {
    const format::MarkerRecord in_nccl{.domain = process.text("NCCL")};
    process.marker(format::MarkerKind::kPush, 100 * call, "ncclAllReduce", in_nccl);
    process.record(format::CollectiveRecord{.time = kEpoch + 100 * call,
                                            .communicator = call,
                                            .bytes = 1000 * call,
                                            .thread = kMainThread});
    process.marker(format::MarkerKind::kPop, 100 * call + 50, "", in_nccl);
  }
  process.launch(process.shape("ncclDevKernel_AllReduce"), 300, 400,
                 {.correlation = process.call("cuLaunchKernel", 210, 220)});
  job = analyzer::analyze_job(trace.finish());
  EXPECT_EQ(all_reduce().bytes, 2000);
}

TEST_F(Ranks, KernelNamesAloneGiveWaitingButNoBandwidth) {
  plan.has_payloads = false;
  plan.computing = longer_on(0, 10 * kMilli, 4 * kMilli);
  run();
  EXPECT_EQ(only("straggler").process, 0);
  EXPECT_EQ(all_reduce().kind, format::CollectiveKind::kAllReduce);
  EXPECT_EQ(all_reduce().known_waiting(), 3 * 20 * 4 * kMilli);
  EXPECT_EQ(all_reduce().bytes, std::nullopt);
  EXPECT_EQ(all_reduce().bus_bandwidth(), std::nullopt);
}

TEST_F(Ranks, CommunicatorsAreKeptApartWithOrWithoutTheirNames) {
  plan.ranks_per_communicator = 2;
  plan.computing = [](std::uint32_t rank, std::uint32_t) {
    return (rank < 2 ? 10 : 17) * kMilli + (rank == 3 ? 100'000 : 0);
  };
  for (const bool has_payloads : {true, false}) {
    plan.has_payloads = has_payloads;
    run();
    EXPECT_THAT(rules(), IsEmpty());
    EXPECT_EQ(all_reduce().matched_launches, 4 * 20);
    EXPECT_EQ(all_reduce().known_waiting(), 20 * 100'000);
  }
}

TEST_F(Ranks, ACommunicatorOfUnstatedSizeHasTheRanksThatWereMatched) {
  plan.ranks = 6;
  plan.ranks_per_communicator = 3;
  plan.states_size = false;
  run();
  EXPECT_EQ(all_reduce().launches, 6 * 20);
  EXPECT_EQ(all_reduce().ranks, 3);
  EXPECT_EQ(all_reduce().bytes, 3 * plan.bytes);
}

TEST_F(Ranks, ClocksAreAlignedOnTheEndsOfCollectives) {
  plan.ranks_per_host = 2;
  plan.ranks = 6;
  plan.computing = uneven(10 * kMilli, kMilli);
  plan.clock_lead = [](std::uint32_t rank) {
    return std::array<Time, 3>{0, 2500 * kMilli, 7 * kMilli}[rank / 2];
  };
  run();
  const std::vector<analyzer::Clock>& clocks = job.analysis.collectives.clocks;
  ASSERT_EQ(clocks.size(), 3);
  EXPECT_EQ(clocks[1].offset, -2500 * kMilli);
  EXPECT_EQ(clocks[2].offset, -7 * kMilli);
  EXPECT_EQ(clocks[2].error, 0);
  for (const analyzer::ProcessUse& use : job.analysis.processes) {
    EXPECT_EQ(use.work, (analyzer::Span{kJobStart, job.trace.duration}));
  }
  EXPECT_EQ(analyzer::with_events(job, {2}).ops.front().span.start, kJobStart);
}

TEST_F(Ranks, ARankThatBeganLateOrWasKilledIsStillMatched) {
  plan.ranks = plan.ranks_per_communicator = 2;
  plan.ranks_per_host = 1;
  plan.clock_lead = [](std::uint32_t rank) { return rank * 1000 * kMilli; };
  plan.computing = uneven(10 * kMilli, 3 * kMilli);
  for (const std::uint32_t first : {0, 5}) {
    plan.records = [=](std::uint32_t rank, std::uint32_t step) {
      return rank == 0 || (step >= first && step < first + 15);
    };
    run();
    Time waiting = 0;
    for (std::uint32_t step = first; step < first + 15; ++step) {
      waiting += std::abs(static_cast<Time>(plan.computing(0, step) - plan.computing(1, step)));
    }
    EXPECT_EQ(all_reduce().matched_launches, 30);
    EXPECT_EQ(all_reduce().known_waiting(), waiting);
    EXPECT_EQ(job.analysis.collectives.clocks.at(1).offset, -1000 * kMilli);
  }
}

TEST_F(Ranks, WithRanksMissingNoTransferIsClaimed) {
  plan.records = [](std::uint32_t rank, std::uint32_t) { return rank < 2; };
  plan.computing = longer_on(3, 10 * kMilli, 5 * kMilli);
  run();
  EXPECT_EQ(all_reduce().transfer(), std::nullopt);
  EXPECT_EQ(all_reduce().bus_bandwidth(), std::nullopt);
  EXPECT_THAT(only("exposed-communication").message, HasSubstr("ranks that are not in this trace"));
}

TEST_F(Ranks, EachGpuHasItsOwnIdleTime) {
  GeneratedTrace trace;
  GeneratedProcess& busy = trace.process({.pid = 1, .host = "here"}, hopper("GPU-a"));
  GeneratedProcess& idle = trace.process({.pid = 2, .host = "here"}, hopper("GPU-b"));
  busy.launch(busy.shape("work"), 0, 100 * kMilli);
  const format::LaunchShape shape = idle.shape("work");
  idle.launch(shape, 0, 5 * kMilli);
  idle.call("cuMemAlloc_v2", 6 * kMilli, 94 * kMilli);
  idle.launch(shape, 95 * kMilli, 100 * kMilli);
  const std::string path = trace.finish(100 * kMilli);
  const analyzer::Trace whole = analyzer::load_whole_job(path).trace;
  for (const analyzer::Analysis& analysis :
       {analyzer::analyze_job(path).analysis, analyzer::analyze(whole)}) {
    EXPECT_EQ(analysis.times.gpus[0].between_work, 0);
    EXPECT_EQ(analysis.times.gpus[1].between_work, 90 * kMilli);
    EXPECT_EQ(analysis.times.busy_share, 0.55);
    ASSERT_EQ(analysis.idle.large.size(), 1);
    EXPECT_EQ(analysis.idle.large[0].gpu, 1);
    EXPECT_EQ(analysis.idle.large[0].cause, analyzer::IdleCause::kAllocation);
    EXPECT_EQ(analysis.idle.by_cause.at(0).idle, 45 * kMilli);
    EXPECT_EQ(analysis.kernels.at(0).timing.median, 5 * kMilli);
  }
}

TEST_F(Ranks, OneRanksMeasurementSpeaksForTheOthers) {
  GeneratedTrace trace;
  for (std::uint32_t rank = 0; rank < 3; ++rank) {
    GeneratedProcess& process =
        trace.process({.pid = 1 + rank, .host = "here"}, hopper("GPU-" + std::to_string(rank)));
    process.text("only " +
                 std::to_string(rank));  // so that the ranks number their texts differently
    if (rank == 0) process.launch(process.shape("other"), 0, 1000);
    const format::LaunchShape shape = process.shape("strided", {.code = 5, .arguments = 9});
    const std::uint32_t call = process.launch(shape, kMilli, 2 * kMilli);
    if (rank == 1)
      process.replay(shape, Code().line(10).load(32, 4), {format::kMemoryBefore, kMilli, kMilli},
                     call);
  }
  job = analyzer::analyze_job(trace.finish(3 * kMilli));
  EXPECT_EQ(job.analysis.kernels.at(0).main_shape().source_time, 3 * kMilli);
  EXPECT_EQ(analyzer::place_of(job.trace, only("uncoalesced-global")), "app.cu:10");
}

TEST_F(Ranks, UnfoldedRanksKeepTheirLinks) {
  plan.preparing = JobPlan::always(kMilli);
  run();
  const analyzer::Trace trace = analyzer::with_events(job, {1, 3});
  ASSERT_EQ(trace.ops.size(), 2 * 20 * 5);
  EXPECT_EQ(trace.collective_calls.size(), 2 * 20);
  EXPECT_EQ(trace.texts[trace.ranges.at(39).text], "load batch");
  EXPECT_TRUE(std::ranges::is_sorted(trace.ops, {}, [](const auto& op) { return op.span.start; }));
  for (const analyzer::GpuOp& op : trace.ops) {
    const Index process = trace.context_of(op).process;
    EXPECT_EQ(process % 2, 1);
    EXPECT_EQ(trace.configs[op.detail].process, process);
    EXPECT_EQ(trace.threads[trace.calls.at(op.call).thread].process, process);
    EXPECT_EQ(trace.call_name(trace.calls[op.call].name), "cuLaunchKernel");
  }
}

// In each step, eight batches go forward through all stages and then back. A send holds both its
// ends until the later has come. The replicas of a stage then reduce their gradients.
class Pipelines : public Ranks {
 protected:
  static constexpr int kBatches = 8;

  void run() {
    GeneratedTrace& trace = traces.emplace_back();
    ranks_.clear();
    for (std::uint32_t rank = 0; rank < stages * replicas; ++rank) {
      GeneratedProcess& process =
          trace.process({.pid = 1 + rank, .host = "here", .rank = static_cast<int>(rank)},
                        hopper("GPU-" + std::to_string(rank)));
      ranks_.push_back({&process, process.shape("layers"), process.shape("ncclDevKernel_SendRecv"),
                        process.shape("ncclDevKernel_AllReduce")});
    }
    for (std::uint32_t step = 0; step < plan.steps; ++step) {
      for (std::uint32_t rank = 0; rank < ranks_.size(); ++rank)
        ranks_[rank].now += static_cast<Time>(plan.preparing(rank, step));
      for (std::uint32_t first = 0; first < ranks_.size(); first += stages) {
        for (int turn = 0; turn < 2 * kBatches; ++turn)
          pass(first, turn >= kBatches, step * 2 * kBatches + turn);
      }
      for (std::uint32_t stage = 0; replicas == 2 && stage < stages; ++stage)
        meet(ranks_[stage], ranks_[stages + stage], &Rank::reduce);
    }
    job = analyzer::analyze_job(trace.finish());
  }

  [[nodiscard]] const Finding* straggler() const {
    const std::vector<Finding>& all = job.analysis.findings;
    const auto found = std::ranges::find(all, "straggler", &Finding::rule);
    return found != all.end() ? &*found : nullptr;
  }

  std::uint32_t stages = 4;
  std::uint32_t replicas = 1;  // or 2

 private:
  struct Rank {
    GeneratedProcess* process = nullptr;
    format::LaunchShape layers;
    format::LaunchShape send;
    format::LaunchShape reduce;
    Time now = kMilli;

    void run_until(const format::LaunchShape& shape, Time end) {
      process->launch(shape, std::exchange(now, end), end);
    }
  };

  static void meet(Rank& one, Rank& other, format::LaunchShape Rank::*kernel) {
    const Time end = std::max(one.now, other.now) + kMilli / 10;
    for (Rank* rank : {&one, &other}) rank->run_until(rank->*kernel, end);
  }

  void pass(std::uint32_t first, bool is_backward, std::uint32_t turn) {
    for (std::uint32_t nth = 0; nth < stages; ++nth) {
      const std::uint32_t at = first + (is_backward ? stages - 1 - nth : nth);
      Rank& rank = ranks_[at];
      rank.run_until(rank.layers, rank.now + static_cast<Time>(plan.computing(at, turn)));
      if (nth + 1 < stages) meet(rank, ranks_[is_backward ? at - 1 : at + 1], &Rank::send);
    }
  }

  std::vector<Rank> ranks_;
};

TEST_F(Pipelines, ASlowStageIsTheStraggler) {
  plan.steps = 5;
  for (const std::uint32_t count : {2, 4}) {
    stages = count;
    replicas = 4 / count;
    for (std::uint32_t slow = 0; slow < 4; ++slow) {
      plan.computing = longer_on(slow, 10 * kMilli, 4 * kMilli);
      run();
      ASSERT_NE(straggler(), nullptr) << slow << " with " << stages;
      EXPECT_EQ(straggler()->process, slow);
      EXPECT_THAT(straggler()->message, HasSubstr("take 1.12 s, against 800 ms"));
      // It adds 64 ms to each step, and the replicas' first meeting is left out. That holds to
      // within the turns that fill the pipeline and drain it.
      const Time ends = 2 * (14 * kMilli) * (stages - 1);
      EXPECT_THAT(straggler()->time_at_stake.value_or(0) / 3,
                  AllOf(::testing::Ge(64 * kMilli * (replicas == 1 ? 5 : 4) - ends),
                        ::testing::Le(64 * kMilli * 5 + ends)));
    }
  }
}

TEST_F(Pipelines, TheBubbleMakesNoStraggler) {
  plan.computing = uneven(10 * kMilli, kMilli);
  for (const std::uint32_t count : {2, 3, 8}) {
    for (const std::uint32_t steps : {1, 2, 5}) {
      std::tie(stages, plan.steps) = std::pair(count, steps);
      replicas = stages == 2 ? 2 : 1;
      run();
      EXPECT_EQ(straggler(), nullptr) << steps << " steps with " << stages;
    }
  }
}

TEST_F(Pipelines, AHostIsLateOnlyIfItsBubbleDoesNotHideIt) {
  plan.steps = 10;
  plan.preparing = longer_on(0, 0, 40 * kMilli);
  run();
  ASSERT_NE(straggler(), nullptr);
  EXPECT_EQ(straggler()->process, 0);
  EXPECT_THAT(straggler()->message, HasSubstr("idle for 360 ms"));
  // The last stage has six turns of 10 ms to spare.
  plan.preparing = longer_on(3, 0, 40 * kMilli);
  run();
  EXPECT_EQ(straggler(), nullptr);
}

TEST_F(Pipelines, OneHoldUpMakesNoStraggler) {
  plan.steps = 5;
  plan.computing = [](std::uint32_t rank, std::uint32_t turn) {
    return (rank == 1 && turn == 40 ? 900 : 10) * kMilli;
  };
  run();
  EXPECT_EQ(straggler(), nullptr);
}

TEST(Distributions, CoarseningKeepsTotalsAndExtremesAndNearlyTheMedian) {
  std::vector<Time> durations(100'001);
  std::iota(durations.begin(), durations.end(), kMilli);
  analyzer::Distribution all(durations);
  EXPECT_EQ(all.median(), kMilli + 50'000);
  all.coarsen_to(64);
  all.add(analyzer::Distribution(durations));
  EXPECT_LE(all.bins().size(), 64);
  EXPECT_EQ(all.total(), 2 * 100'001 * (kMilli + 50'000));
  EXPECT_EQ(all.min(), kMilli);
  EXPECT_EQ(all.max(), kMilli + 100'000);
  EXPECT_NEAR(*all.median(), kMilli + 50'000, 100'000 / 16.0);
}

}  // namespace
}  // namespace gprof::testing
