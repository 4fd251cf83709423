// What a check must fail on however it is spread, and what it must take for noise.
#include <gmock/gmock.h>

#include <functional>
#include <nlohmann/json.hpp>

#include "tests/analyzer/compared_runs.h"
#include "tests/support/analyzer_command.h"

namespace gprof::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Ids = std::vector<std::string>;

// Lays GPU work end to end. Times are in microseconds.
class Schedule {
 public:
  explicit Schedule(GeneratedProcess& process) : app(process) {}

  Schedule& launch(std::uint64_t time, int count = 1, const std::string& name = "step") {
    const auto [entry, added] = shapes_.try_emplace(name);
    if (added) entry->second = app.shape(name);
    for (; count > 0; --count, idle(time)) app.launch(entry->second, now, now + time * 1000);
    return *this;
  }

  Schedule& copy(std::uint64_t time, format::MemoryKind host = format::MemoryKind::kPinned,
                 std::uint64_t bytes = 16 << 20) {
    app.copy(now, now + time * 1000,
             {.bytes = bytes,
              .kind = format::CopyKind::kHtoD,
              .source = host,
              .destination = format::MemoryKind::kDevice});
    return idle(time);
  }

  Schedule& overhead(format::OverheadKind kind, std::uint64_t time) {
    app.overhead(kind, now, now + time * 1000);
    return idle(time);
  }

  Schedule& compile(std::uint64_t time) {
    idle(time);
    app.call("cuModuleLoadData", now, now + 1000);
    return idle(1);
  }

  Schedule& pin(std::uint64_t time) {
    app.call("cuMemHostRegister", now, now + time * 1000);
    return idle(time);
  }

  Schedule& idle(std::uint64_t time) {
    now += time * 1000;
    return *this;
  }

  GeneratedProcess& app;
  std::uint64_t now = 1000;

 private:
  std::map<std::string, format::LaunchShape> shapes_;
};

class Gate : public ::testing::Test {
 protected:
  // `describe` lays out the earlier run and then the later. Returns the figures that regressed.
  Ids check(const std::function<void(Schedule&, bool later)>& describe, Ids options = {}) {
    std::array<GeneratedTrace, 2> traces;
    options.insert(options.begin(), {"check", "--json"});
    for (const bool later : {false, true}) {
      Schedule schedule(traces[later].process());
      describe(schedule, later);
      options.push_back(traces[later].finish(schedule.now));
    }
    const ProgramResult result = run_analyzer(options);
    const auto json = nlohmann::json::parse(result.out);
    Ids ids;
    const auto add = [&](const nlohmann::json& change) {
      if (change["outcome"] == "regression") ids.push_back(change["figure"]);
    };
    for (const auto& kernel : json["kernels"]) add(kernel["time"]);
    for (const auto& total : json["totals"]) add(total);
    EXPECT_EQ(result.exit_code, ids.empty() ? 0 : 1) << result.out << result.err;
    return ids;
  }

  Ids accepting(std::string_view lines) {
    write_file(folder / "list", lines);
    return {"--accept", folder / "list"};
  }

  ScratchFolder folder;
};

TEST_F(Gate, AFewSlowLaunchesFail) {
  for (const int slow : {1, 2, 8, 33, 49}) {
    EXPECT_THAT(check([&](Schedule& run, bool later) {
                  run.launch(100, 50).launch(later ? 1000 : 100, slow).launch(100, 50 - slow);
                }),
                ElementsAre("time", "total-time"))
        << slow;
  }
}

TEST_F(Gate, PinningMayTakeSeveralTimesAsLongButMayNotComeMoreOften) {
  EXPECT_THAT(check([](Schedule& run, bool later) {
                run.launch(100).pin(later ? 60'000 : 9000).launch(100, 50);
              }),
              IsEmpty());
  EXPECT_THAT(check([](Schedule& run, bool later) {
                run.launch(100).pin(9000).launch(100, 50);
                if (later) run.pin(9000);
                run.launch(100);
              }),
              ElementsAre("span"));
}

TEST_F(Gate, AShortKernelMayBeALittleSlowerInAnotherProcess) {
  const auto with_growth = [&](std::uint64_t nanoseconds) {
    return check([&](Schedule& run, bool later) {
      const format::LaunchShape shape = run.app.shape("short");
      for (int launch = 0; launch < 1000; ++launch, run.idle(20)) {
        run.app.launch(shape, run.now, run.now + 11'600 + (later ? nanoseconds : 0));
      }
    });
  };
  EXPECT_THAT(with_growth(700), IsEmpty());
  EXPECT_THAT(with_growth(1000), Contains("time"));
}

TEST_F(Gate, KernelsMayOverlapMoreByChanceButOverlappingOnesMayNotSlowDown) {
  // Pairs of launches on two streams; the second starts `lead` after the first.
  const auto pairs = [](Schedule& run, std::uint64_t time, std::uint64_t lead) {
    const format::LaunchShape shape = run.app.shape("step");
    for (int pair = 0; pair < 50; ++pair, run.idle(400)) {
      run.app.launch(shape, run.now, run.now + time * 1000, {.stream = 1});
      run.app.launch(shape, run.now + lead * 1000, run.now + (lead + time) * 1000, {.stream = 2});
    }
  };
  EXPECT_THAT(
      check([&](Schedule& run, bool later) { pairs(run, later ? 150 : 135, later ? 120 : 135); }),
      IsEmpty());
  EXPECT_THAT(check([&](Schedule& run, bool later) { pairs(run, later ? 150 : 135, 0); }),
              Contains("time"));
}

TEST_F(Gate, TheOneLaunchAfterWarmUpsIsJudgedHoweverManyTheyAre) {
  for (const int warm_ups : {3, 4, 5}) {
    EXPECT_THAT(check([&](Schedule& run, bool later) {
                  run.launch(10, later ? warm_ups : 4).launch(later ? 55'000 : 50'000);
                }),
                Contains("total-time"));
  }
}

TEST_F(Gate, SlowLaunchesThatOnlyChangePlacesPass) {
  EXPECT_THAT(check([](Schedule& run, bool later) {
                run.launch(100, later ? 40 : 10).launch(9000, 3).launch(100, later ? 10 : 40);
              }),
              IsEmpty());
}

TEST_F(Gate, GrowthsThatAreEachWithinNoiseAddUp) {
  EXPECT_THAT(check([](Schedule& run, bool later) {
                for (int nth = 0; nth < 50; ++nth)
                  run.launch(later ? 6 : 5, 1, "k" + std::to_string(nth));
              }),
              ElementsAre("total-time"));
}

TEST_F(Gate, MoreLaunchesCountUnlessTheyAreAccepted) {
  const auto more = [](Schedule& run, bool later) { run.launch(100, later ? 120 : 100); };
  EXPECT_THAT(check(more, {"--max-launches=off"}), ElementsAre("total-time"));
  EXPECT_THAT(check(more, accepting("launches step")), IsEmpty());
}

TEST_F(Gate, GrowthThatIsLetThroughDoesNotFailTheFiguresThatHoldIt) {
  const auto slower = [](Schedule& run, bool later) { run.launch(later ? 2000 : 1000, 20); };
  EXPECT_THAT(check(slower, {"--max-time=off", "--max-total-time=200%"}), IsEmpty());
  EXPECT_THAT(check(slower, accepting("time step")), IsEmpty());
}

TEST_F(Gate, WithKernelsTimesOffOtherTimesAreJudgedOnlyOnRequest) {
  const auto slower = [](Schedule& run, bool later) { run.launch(100).copy(later ? 800 : 400); };
  EXPECT_THAT(check(slower, {"--max-time=off", "--max-total-time=off"}), IsEmpty());
  EXPECT_THAT(check(slower, {"--max-time=off", "--max-total-time=off", "--max-copy-time=5%"}),
              ElementsAre("copy-time"));
}

TEST_F(Gate, ALibraryThatChoosesOtherKernelsIsJudgedByTheirTotal) {
  std::uint64_t chosen = 100;
  const auto retuned = [&](Schedule& run, bool later) {
    run.launch(100, later ? 2 : 50, "sm90_xmma_gemm_a")
        .launch(chosen, later ? 50 : 2, "sm90_xmma_gemm_b");
  };
  EXPECT_THAT(check(retuned), IsEmpty());
  chosen = 120;
  EXPECT_THAT(check(retuned), ElementsAre("total-time"));
}

TEST_F(Gate, AKernelThatStartsEarlyIsNotBlamedForTheOneItWaitsFor) {
  const auto waiting = [](Schedule& run, bool later) {
    const std::uint64_t ahead = later ? 800 : 400;
    for (int step = 0; step < 10; ++step) {
      run.launch(ahead, 1, "producer").now -= (ahead - 5) * 1000;
      run.launch(ahead + 5, 1, "consumer");
    }
  };
  EXPECT_THAT(check(waiting, accepting("time producer")), IsEmpty());
}

TEST_F(Gate, ACollectiveThatWaitsForALateRankPasses) {
  EXPECT_THAT(
      check([](Schedule& run, bool later) {
        run.launch(later ? 90'000 : 500, 1, "ncclDevKernel").launch(100, 50, "ncclDevKernel");
      }),
      IsEmpty());
}

TEST_F(Gate, PinnedCopiesAreSteady) {
  const auto copies_taking = [&](std::uint64_t time) {
    return check([&](Schedule& run, bool later) { run.launch(100).copy(later ? time : 400); });
  };
  EXPECT_THAT(copies_taking(430), IsEmpty());
  EXPECT_THAT(copies_taking(480), ElementsAre("copy-time"));
}

TEST_F(Gate, OverlappingCopiesMayShareTheLinkButMayNotBeLarger) {
  // Chunks go up, through a kernel and down. Only the way down changes; it begins after `delay`.
  const auto with = [&](std::uint64_t time, std::uint64_t bytes, std::uint64_t delay) {
    return check([&](Schedule& run, bool later) {
      using enum format::MemoryKind;
      const format::LaunchShape shape = run.app.shape("step");
      for (int chunk = 0; chunk < 32; ++chunk, run.idle(250)) {
        run.app.launch(shape, run.now, run.now + 250'000);
        run.app.copy(run.now, run.now + 85'000,
                     {.bytes = 4 << 20, .kind = format::CopyKind::kHtoD, .source = kPinned});
        run.app.copy(run.now + delay * 1000, run.now + (delay + (later ? time : 85)) * 1000,
                     {.bytes = later ? bytes : 4 << 20,
                      .kind = format::CopyKind::kDtoH,
                      .destination = kPinned});
      }
    });
  };
  EXPECT_THAT(with(135, 4 << 20, 0), IsEmpty());
  EXPECT_THAT(with(135, 4 << 20, 85), ElementsAre("copy-time"));
  EXPECT_THAT(with(190, 4 << 20, 0), ElementsAre("copy-time"));
  EXPECT_THAT(with(106, 5 << 20, 0), ElementsAre("copy-time"));
}

TEST_F(Gate, PageableCopiesMustBeFarSlowerOrLarger) {
  constexpr auto kPageable = format::MemoryKind::kPageable;
  const auto copying = [&](std::uint64_t time, std::uint64_t megabytes) {
    return check([&](Schedule& run, bool later) {
      run.launch(100).copy(later ? time : 2000, kPageable, (later ? megabytes : 16) << 20);
    });
  };
  EXPECT_THAT(copying(4000, 16), IsEmpty());
  EXPECT_THAT(copying(20'000, 16), ElementsAre("copy-time"));
  EXPECT_THAT(copying(2500, 20), ElementsAre("copy-time"));
}

TEST_F(Gate, AProgramThatOnlyCopiesIsJudged) {
  EXPECT_THAT(check([](Schedule& run, bool /*later*/) { run.copy(400); }), IsEmpty());
  EXPECT_THAT(check([](Schedule& run, bool later) { run.copy(later ? 800 : 400); }),
              ElementsAre("copy-time"));
}

TEST_F(Gate, LostOverlapFails) {
  EXPECT_THAT(check([](Schedule& run, bool later) {
                for (int step = 0; step < 20; ++step) {
                  run.copy(400);
                  if (!later) run.now -= 400'000;
                  run.launch(400);
                }
              }),
              ElementsAre("busy-time"));
}

TEST_F(Gate, WaitsInEveryStepFailBesideALongGapThatVaries) {
  const auto waiting = [&](std::uint64_t wait, std::uint64_t set_up) {
    return check([&](Schedule& run, bool later) {
      run.launch(10).idle(later ? set_up : 40'000);
      for (int step = 0; step < 2000; ++step) run.launch(10).idle(later ? wait : 1);
    });
  };
  EXPECT_THAT(waiting(1, 80'000), IsEmpty());
  EXPECT_THAT(waiting(11, 40'000), ElementsAre("span"));
  EXPECT_THAT(waiting(1, 400'000), ElementsAre("span"));
}

TEST_F(Gate, LongerWaitsAreNoiseOnlyOnAHostThatWasSlower) {
  const auto with_calls_of = [&](std::uint64_t call) {
    return check([&](Schedule& run, bool later) {
      for (int step = 0; step < 1000; ++step) {
        run.app.call("cuLaunchKernel", run.now, run.now + (later ? call : 5000));
        run.idle(later ? 150 : 100).launch(10);
      }
    });
  };
  EXPECT_THAT(with_calls_of(5000), ElementsAre("span"));
  EXPECT_THAT(with_calls_of(6500), IsEmpty());
}

TEST_F(Gate, AThreadThatOftenLosesItsCoreIsNoGrowth) {
  // One step in twenty takes 1 ms longer, in the launch call or outside it.
  const auto held_up_in_calls = [&](bool in_calls) {
    return check([&](Schedule& run, bool later) {
      for (int step = 0; step < 1000; ++step) {
        const std::uint64_t delay = later && step % 20 == 0 ? 1000 : 0;
        run.app.call("cuLaunchKernel", run.now, run.now + 5000 + (in_calls ? delay * 1000 : 0));
        run.idle(100 + delay).launch(10);
      }
    });
  };
  EXPECT_THAT(held_up_in_calls(true), IsEmpty());
  EXPECT_THAT(held_up_in_calls(false), ElementsAre("span"));
}

TEST_F(Gate, ABriefRunMayLoseItsCoreOnceButNotWaitAsLongInAllItsSteps) {
  const auto waiting = [&](std::uint64_t once, std::uint64_t each) {
    return check([&](Schedule& run, bool later) {
      for (int step = 0; step < 10; ++step) {
        run.launch(250).idle(!later ? 2 : step == 5 ? once : each);
      }
    });
  };
  EXPECT_THAT(waiting(8000, 2), IsEmpty());
  EXPECT_THAT(waiting(800, 800), ElementsAre("span"));
  EXPECT_THAT(waiting(12'000, 2), ElementsAre("span"));
}

TEST_F(Gate, OurPausesAndAColdCacheAreNoGrowth) {
  using enum format::OverheadKind;
  for (const auto kind : {kMeasuring, kTracing, kJitCompile, kFunctionLoad}) {
    EXPECT_THAT(check([&](Schedule& run, bool later) {
                  run.launch(100).overhead(kind, later ? 900'000 : 10).launch(100);
                }),
                IsEmpty());
  }
  EXPECT_THAT(check([](Schedule& run, bool later) {
                run.launch(100).compile(later ? 900'000 : 10).launch(100);
              }),
              IsEmpty());
}

TEST_F(Gate, CompilingInEveryStepFails) {
  EXPECT_THAT(check([](Schedule& run, bool later) {
                for (int step = 0; step < 10; ++step) {
                  if (later) run.compile(50'000);
                  run.launch(100);
                }
              }),
              ElementsAre("span"));
}

TEST(NothingCompared, IsNoPass) {
  const auto check = [](const MadeRun& old_run, const MadeRun& new_run,
                        const std::string& program = "app") {
    GeneratedTrace before;
    GeneratedTrace after;
    before.run.command = {"/old/app"};
    after.run.command = {program};
    return run_analyzer({"check", write_run(before, old_run), write_run(after, new_run)});
  };
  const auto expect_nothing = [](const ProgramResult& result, const std::string& why) {
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_THAT(result.out, ::testing::StartsWith("Nothing could be compared: " + why));
    EXPECT_THAT(result.err, HasSubstr(why));
  };
  expect_nothing(check({{{"one"}}}, {{{"other"}}}, "another"), "the runs have no kernel in common");
  EXPECT_EQ(check({{{"one"}}}, {{{"renamed"}}}).exit_code, 0);
  expect_nothing(check({{{}}}, {{{.instrumented = true}}}), "no time is known");

  MadeRun elsewhere{{{}}};
  elsewhere.device.sm_count = 16;
  expect_nothing(check({{{}}}, elsewhere), "the GPUs differ");
  elsewhere.kernels = {loading(4)};
  EXPECT_EQ(check({{loading(4)}}, elsewhere).exit_code, 0);
}

}  // namespace
}  // namespace gprof::testing
