// Comparing two runs, on generated traces and on the recordings.
#include "analyzer/compare/compare.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "analyzer/compare/change_wording.h"
#include "analyzer/compare/kernel_pairs.h"
#include "analyzer/job/job.h"
#include "analyzer/text/kernel_names.h"
#include "tests/analyzer/compared_runs.h"

namespace gprof::testing {
namespace {

using namespace analyzer::compare;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Durations = std::vector<std::uint64_t>;

Snapshot snapshot_at(const std::string& path) {
  const analyzer::Trace trace = analyzer::load_whole_job(path).trace;
  return take_snapshot(path, trace, analyzer::analyze(trace));
}

class Compare : public ::testing::Test {
 protected:
  const Comparison& runs(const MadeRun& old_run, const MadeRun& new_run) {
    GeneratedTrace old_trace;
    GeneratedTrace new_trace;
    before = snapshot_at(write_run(old_trace, old_run));
    after = snapshot_at(write_run(new_trace, new_run));
    return result = compare_runs(before, after, limits, parse_accepted(accepted, "list"));
  }

  const Comparison& kernels(const MadeKernel& old_kernel, const MadeKernel& new_kernel) {
    return runs({{old_kernel}}, {{new_kernel}});
  }

  Change times(const Durations& old_times, const Durations& new_times) {
    return kernels({.durations = old_times}, {.durations = new_times}).kernels.at(0).time;
  }

  // The ids of the figures and rules that regressed.
  [[nodiscard]] std::vector<std::string> regressed() const {
    std::vector<std::string> ids;
    const auto add = [&](const Change& change) {
      if (change.outcome == Outcome::kRegression) ids.emplace_back(change.figure->id);
    };
    for (const KernelChange& kernel : result.kernels) {
      add(kernel.time);
      std::ranges::for_each(kernel.counts, add);
    }
    std::ranges::for_each(result.totals, add);
    for (const FindingChange& finding : result.findings) {
      if (finding.outcome == Outcome::kRegression) ids.push_back(finding.after->rule);
    }
    return ids;
  }

  [[nodiscard]] std::string gaps() const {
    std::string text;
    for (const Gap& gap : result.gaps) text += gap.what + "; " + gap.reason + "\n";
    return text;
  }

  Limits limits;
  std::string accepted;
  Snapshot before;
  Snapshot after;
  Comparison result;
};

TEST_F(Compare, ATimeMustExceedBothItsLimitAndItsNoise) {
  const Change slower = times({100'000}, {110'000});
  EXPECT_EQ(slower.outcome, Outcome::kRegression);
  EXPECT_NEAR(*slower.growth(), 0.1, 1e-9);
  EXPECT_NEAR(*slower.noise, std::hypot(0.02 * 100'000, 3500), 1e-6);
  EXPECT_THAT(regressed(), ElementsAre("time", "total-time"));

  EXPECT_EQ(times({100'000}, {105'000}).outcome, Outcome::kSame);
  EXPECT_EQ(times({100'000}, {105'001}).outcome, Outcome::kRegression);
  EXPECT_EQ(times({100'000}, {90'000}).outcome, Outcome::kBetter);
  EXPECT_EQ(times({5000}, {5750}).outcome, Outcome::kUnclear);
  EXPECT_EQ(times({30'000}, {33'000}).outcome, Outcome::kRegression);
  EXPECT_EQ(times(Durations(100, 5000), Durations(100, 5500)).outcome, Outcome::kRegression);
  EXPECT_EQ(times(Durations(100, 1000), Durations(100, 1300)).outcome, Outcome::kUnclear);
}

TEST_F(Compare, JitterOfTheMeasuredSizeRaisesNoAlarmAndATenthMoreDoes) {
  std::mt19937 random(1);
  const auto jittered = [&](double slowdown) {
    MadeRun run;
    const auto add = [&](const char* name, double time, double spread, std::size_t launches) {
      std::uniform_real_distribution<double> unit(0, 1);
      const double offset = launches == 1 ? 0 : unit(random) * std::max(0.02 * time, 300.0);
      run.kernels.push_back({name, {}});
      while (run.kernels.back().durations.size() < launches) {
        run.kernels.back().durations.push_back(
            std::llround(slowdown * (time * (1 + spread * unit(random)) + offset)));
      }
    };
    add("a", 100'000, 0.01, 1);
    add("b", 100'000, 0.01, 30);
    add("c", 40'000, 0.06, 1);
    add("d", 5000, 0.15, 1);
    add("e", 1000, 0.2, 1);
    add("f", 2000, 0.2, 30);
    run.copy_time = 50'000 + random() % 5000;
    return run;
  };
  for (int round = 0; round < 20; ++round) {
    runs(jittered(1), jittered(1));
    EXPECT_THAT(regressed(), IsEmpty());
    runs(jittered(1), jittered(1.1));
    EXPECT_EQ(result.kernels.at(0).time.outcome, Outcome::kRegression);
    EXPECT_EQ(result.kernels.at(1).time.outcome, Outcome::kRegression);
  }
}

TEST_F(Compare, OneLaunchThatIsHeldUpNeitherAlarmsNorHidesASlowdown) {
  Durations spiked(10, 20'000);
  spiked[7] = 90'000;
  EXPECT_EQ(times(Durations(10, 20'000), spiked).outcome, Outcome::kSame);
  EXPECT_THAT(regressed(), IsEmpty());
  spiked.assign(50, 100'000);
  spiked[7] = 9'000'000;
  EXPECT_EQ(times(spiked, Durations(50, 110'000)).outcome, Outcome::kRegression);
  EXPECT_EQ(times({150'000, 100'000, 100'000, 100'000}, Durations(4, 110'000)).outcome,
            Outcome::kRegression);
}

TEST_F(Compare, AMedianThatFlipsBetweenTwoKindsOfLaunchIsNoise) {
  Durations mostly_short(41, 10'000);
  std::fill_n(mostly_short.begin(), 20, 90'000);
  Durations mostly_long = mostly_short;
  mostly_long[20] = 90'000;
  EXPECT_EQ(times(mostly_short, mostly_long).outcome, Outcome::kUnclear);
}

TEST_F(Compare, ASlowdownOfOnlyTheCostlyLaunchesShowsInTheMean) {
  Durations old_times(100, 10'000);
  Durations new_times = old_times;
  std::fill_n(old_times.begin(), 20, 1'000'000);
  std::fill_n(new_times.begin(), 20, 1'200'000);
  const Change change = times(old_times, new_times);
  EXPECT_EQ(change.outcome, Outcome::kRegression);
  EXPECT_EQ(change.basis, Basis::kMean);
  EXPECT_EQ(change.before, (20 * 1'000'000 + 80 * 10'000) / 100);
  EXPECT_EQ(change.after, (20 * 1'200'000 + 80 * 10'000) / 100);
}

TEST_F(Compare, AChangeOfMixIsNoChangeOfTheKernelsOwnTime) {
  const auto mix = [](std::size_t small, std::size_t large) {
    return MadeRun{{{.durations = Durations(small, 10'000), .shape = {.grid = {1024, 1, 1}}},
                    {.durations = Durations(large, 90'000)}}};
  };
  runs(mix(9, 1), mix(9, 12));
  EXPECT_THAT(regressed(), ElementsAre("launches", "total-time"));
  EXPECT_EQ(result.kernels[0].time.growth(), 0);
}

TEST_F(Compare, AKernelWithNewShapesIsJudgedByItsTotal) {
  const MadeKernel quarters{.durations = Durations(4, 100'000), .shape = {.grid = {2048, 1, 1}}};
  const Change change = kernels(quarters, {.durations = {390'000}}).kernels[0].time;
  EXPECT_EQ(change.basis, Basis::kTotal);
  EXPECT_EQ(change.before, 400'000);
  EXPECT_EQ(change.outcome, Outcome::kSame);
  EXPECT_EQ(kernels(quarters, {.durations = {480'000}}).kernels[0].time.outcome,
            Outcome::kRegression);
}

TEST_F(Compare, ARenamedKernelCannotHideItsSlowdown) {
  kernels({"old_name", {100'000}}, {"new_name", {120'000}});
  EXPECT_THAT(regressed(), ElementsAre("total-time"));
  EXPECT_EQ(result.kernels.at(0).before, nullptr);
  EXPECT_EQ(result.kernels.at(1).after, nullptr);
  EXPECT_THAT(gaps(), HasSubstr("none in common"));
}

TEST_F(Compare, SteadyFactsHaveTheirOwnLimits) {
  const MadeKernel spilling{.shape = {.registers_per_thread = 40, .local_bytes_per_thread = 16}};
  kernels({}, spilling);
  EXPECT_THAT(regressed(), ElementsAre("registers", "local-bytes"));
  limits.set(kRegisters, "25%");  // of 32
  limits.set(kLocalBytes, "15");
  kernels({}, spilling);
  EXPECT_THAT(regressed(), ElementsAre("local-bytes"));
  limits.set(kLocalBytes, "off");
  kernels({}, spilling);
  EXPECT_THAT(regressed(), IsEmpty());

  kernels({.code = Code().shared(20, 20)}, {.code = Code().shared(22, 20)});
  EXPECT_THAT(regressed(), ElementsAre("wavefronts"));
  MadeKernel touching_local = loading(4);
  touching_local.code->records[0].local_accesses = 64;
  kernels(loading(4), touching_local);
  EXPECT_THAT(regressed(), ElementsAre("local-accesses"));
}

TEST_F(Compare, TheTimeOfCopiesHasItsOwnLimit) {
  const MadeRun quick{.kernels = {{}}, .copy_time = 100'000};
  const MadeRun slow{.kernels = {{}}, .copy_time = 200'000};
  runs(quick, slow);
  EXPECT_THAT(regressed(), ElementsAre("copy-time"));
  limits.set(kCopyTime, "150us");
  runs(quick, slow);
  EXPECT_THAT(regressed(), IsEmpty());
}

TEST_F(Compare, AStrideIsCaughtByItsSectorsAndItsFinding) {
  kernels(loading(4), loading(32));
  EXPECT_THAT(regressed(), ElementsAre("sectors", "uncoalesced-global"));
  EXPECT_EQ(result.kernels[0].counts.at(0).after, 32 / 4);
  kernels(loading(16), loading(32));
  EXPECT_THAT(regressed(), ElementsAre("sectors"));
  kernels(loading(5), loading(32));  // from a note
  EXPECT_THAT(regressed(), ElementsAre("sectors", "uncoalesced-global"));
  kernels(loading(32), loading(4));
  EXPECT_EQ(result.findings.at(0).after, nullptr);
  EXPECT_EQ(result.findings.at(0).outcome, Outcome::kBetter);
}

TEST_F(Compare, AFindingKeepsItsIdentityWhenItsLineMoves) {
  runs({{loading(32)}}, {.kernels = {loading(32, 4)},
                         .source = "//\n//\nint i = index();\n    out[i] = in[i*8];\n",
                         .path = "/builds/17/app.cu"});
  ASSERT_EQ(result.findings.size(), 1);
  EXPECT_TRUE(result.findings[0].matched());
  EXPECT_EQ(result.findings[0].after->line, 4);

  // A second such line above it is the one that is new, though it has the old one's number.
  MadeKernel two = loading(32);
  two.code->line(3).load(32, 4);
  runs({{loading(32)}}, {.kernels = {two}, .source = "\nb = c[i * 8];\nout[i] = in[i * 8];\n"});
  ASSERT_EQ(result.findings.size(), 2);
  for (const FindingChange& finding : result.findings) {
    EXPECT_EQ(finding.matched(), finding.after->line == 3);
  }

  kernels(loading(32), {.code = Code().plain(4).load(32, 4)});  // built without -lineinfo
  EXPECT_THAT(regressed(), IsEmpty());
}

TEST_F(Compare, KernelsKeepTheirIdentityAcrossBuilds) {
  const auto anonymous = [](const std::string& file, const std::string& hash) {
    return "_ZN36_GLOBAL__N__" + hash + "_4_" + file + "_cu_" + hash + "4stepEPf";
  };
  // The two demangle alike, and swap places.
  runs({{{anonymous("a", "0123abcd"), {100'000}}, {anonymous("b", "11112222"), {200'000}}}},
       {{{anonymous("b", "feedf00d"), {90'000}}, {anonymous("a", "99998888"), {100'000}}}});
  ASSERT_EQ(result.kernels.size(), 2);
  EXPECT_EQ(result.kernels[0].time.before, 100'000);
  EXPECT_EQ(result.kernels[1].time.before, 200'000);

  for (const char* name : {"_ZN34_INTERNAL_0123abcd_4_a_cu_4567ef014stepEPf",
                           "__nv_static_25__0123abcd_4_a_cu_4567ef01__Z4stepPf"}) {
    EXPECT_EQ(stable_name({name, analyzer::demangle(name)}), "step(float*)");
  }
  EXPECT_TRUE(kernels({"_Z4stepPf"}, {"_Z4stepPfi"}).kernels[0].matched());
  // Which of two overloads it was can't be told.
  EXPECT_EQ(runs({{{"_Z4stepPf"}, {"_Z4stepPd"}}}, {{{"_Z4stepPi"}}}).kernels.size(), 3);
}

TEST_F(Compare, WhatOneRunDidNotMeasureIsNeitherGainedNorLost) {
  kernels({}, loading(32));
  EXPECT_THAT(regressed(), IsEmpty());
  EXPECT_EQ(result.findings.at(0).outcome, Outcome::kUnknown);
  EXPECT_THAT(gaps(), HasSubstr("counts and findings; not measured before"));
  kernels(loading(32), {});
  EXPECT_EQ(result.findings.at(0).outcome, Outcome::kUnknown);
  EXPECT_THAT(gaps(), HasSubstr("not measured after"));
  kernels({}, {.instrumented = true});
  EXPECT_EQ(result.kernels[0].time.outcome, Outcome::kUnknown);
  EXPECT_THAT(gaps(), HasSubstr("time; no launch was timed after"));
  kernels(loading(4), loading(4));
  EXPECT_EQ(gaps(), "");
}

TEST_F(Compare, TheRunThatSawOnlyAddressesIsNamedWhicheverShapeItWas) {
  MadeKernel major = loading(4);
  major.durations = {900'000};
  MadeKernel minor = loading(4);
  minor.shape.grid = {7, 1, 1};
  MadeKernel by_addresses = minor;
  by_addresses.method = format::kMethodAddresses;
  runs({{major, by_addresses}}, {{major, minor}});
  EXPECT_THAT(gaps(), HasSubstr("an addresses run saw only part of it before\n"));
}

// A cp.async whose destination takes so many wavefronts, and a load from shared memory.
MadeKernel staging(const char* method, std::uint64_t at_copy, std::uint64_t at_load) {
  MadeKernel kernel{.code = Code().line(1).load(4, 4).line(2).shared(at_load, 1), .method = method};
  format::InstructionRecord& copy = kernel.code->records.front();
  copy.wavefronts = at_copy * copy.executed;
  copy.ideal_wavefronts = at_copy > 0 ? copy.executed : 0;
  return kernel;
}

TEST_F(Compare, WhatOnlyCuptiSeesIsNotSetAgainstTheSanitizersCounts) {
  using format::kMethodPatched, format::kMethodReplay;
  kernels(staging(kMethodPatched, 0, 1), staging(kMethodReplay, 32, 1));
  EXPECT_THAT(regressed(), IsEmpty());
  EXPECT_EQ(result.findings.at(0).outcome, Outcome::kUnknown);
  EXPECT_THAT(gaps(), HasSubstr("asynchronous copies; counted before through the Sanitizer API"));

  // Nor does it hide a conflict that both see, or make one out of the same accesses.
  kernels(staging(kMethodReplay, 32, 1), staging(kMethodPatched, 0, 8));
  EXPECT_THAT(regressed(), ::testing::Contains("wavefronts"));
  kernels(staging(kMethodReplay, 1, 8), staging(kMethodPatched, 0, 8));
  EXPECT_THAT(regressed(), IsEmpty());
  kernels({.code = Code().shared(8, 1).shared(32, 32)},
          {.code = Code().shared(8, 1), .method = kMethodPatched});
  EXPECT_THAT(regressed(), IsEmpty());

  kernels(staging(kMethodReplay, 1, 1), staging(kMethodReplay, 32, 1));
  EXPECT_THAT(regressed(), ElementsAre("wavefronts", "bank-conflict"));
}

TEST_F(Compare, DifferentLaunchesStandForEachOtherOnlyIfTheyAreAlike) {
  MadeKernel first = loading(4);
  MadeKernel second = loading(32);
  second.counted_launch = 1;
  first.durations = second.durations = {100'000, 101'000, 100'000};
  kernels(first, second);
  EXPECT_THAT(regressed(), ElementsAre("sectors", "uncoalesced-global"));
  first.durations = second.durations = {100'000, 400'000, 900'000};
  kernels(first, second);
  EXPECT_THAT(regressed(), IsEmpty());
  EXPECT_THAT(gaps(), HasSubstr("measured different ones"));
  first.counted_launch = 1;
  kernels(first, second);
  EXPECT_THAT(regressed(), ElementsAre("sectors", "uncoalesced-global"));
}

TEST_F(Compare, OnAnotherGpuOnlyWhatIsSteadyIsJudged) {
  MadeRun other{{loading(32)}};
  other.kernels[0].durations = {300'000};
  other.kernels[0].shape.registers_per_thread = 40;
  other.device.sm_count = 16;
  runs({{loading(4)}}, other);
  EXPECT_THAT(regressed(), ElementsAre("registers", "sectors", "uncoalesced-global"));
  EXPECT_THAT(result.alerts, ElementsAre(HasSubstr("The GPUs differ")));
  other.device.compute_major = 8;
  runs({{loading(4)}}, other);
  EXPECT_THAT(regressed(), ElementsAre("sectors", "uncoalesced-global"));
  EXPECT_THAT(gaps(), HasSubstr("registers a thread; the GPUs are of different architectures"));

  runs({{{}}}, {.kernels = {{.durations = {300'000}}}, .device = hopper("GPU-b")});
  EXPECT_THAT(regressed(), ElementsAre("time", "total-time"));
  EXPECT_THAT(result.alerts, ElementsAre(HasSubstr("different cards")));
}

// The times are those of one kernel of a ResNet on two H200s.
TEST_F(Compare, AnotherCardOfTheModelMayAddAMicrosecond) {
  const auto steady = [](int duration, const char* card) {
    MadeRun run{.kernels = {{}, {"other"}}, .device = hopper(card)};
    run.kernels[0].durations.assign(40, duration);
    run.kernels[1].durations.assign(40, 100'000);
    return run;
  };
  runs(steady(6560, "GPU-a"), steady(7520, "GPU-a"));
  EXPECT_THAT(regressed(), ElementsAre("time"));
  runs(steady(6560, "GPU-a"), steady(7520, "GPU-b"));
  EXPECT_THAT(regressed(), IsEmpty());
  runs(steady(6560, "GPU-a"), steady(8000, "GPU-b"));
  EXPECT_THAT(regressed(), ElementsAre("time"));
}

TEST_F(Compare, AWarningThatOnlyTimesBroughtOnIsNotGatedByDefault) {
  // Beside a kernel of a second, the fault is too cheap for a warning.
  const MadeRun dwarfed{{loading(32), {"other", {1'000'000'000}}}};
  const MadeRun tuned{{loading(32), {"other", {100'000}}}};
  runs(dwarfed, tuned);
  ASSERT_EQ(result.findings.size(), 1);
  EXPECT_EQ(result.findings[0].outcome, Outcome::kNotJudged);
  limits.findings = GatedFindings::kAll;
  runs(dwarfed, tuned);
  EXPECT_THAT(regressed(), ElementsAre("uncoalesced-global"));
}

TEST_F(Compare, AWarningAboutALaunchIsGainedWithItsShape) {
  const auto blocks_of = [](std::uint32_t threads, std::uint32_t blocks) {
    return MadeKernel{.durations = {1'000'000},
                      .shape = {.grid = {blocks, 1, 1}, .block = {threads, 1, 1}}};
  };
  kernels(blocks_of(256, 1 << 16), blocks_of(8, 1 << 21));
  EXPECT_THAT(regressed(), ::testing::Contains("partial-warps"));
  kernels(blocks_of(8, 1 << 21), blocks_of(16, 1 << 20));
  EXPECT_THAT(regressed(), IsEmpty());
}

TEST_F(Compare, AWarningAboutTheRunIsGatedOnRequest) {
  const auto copying = [](format::MemoryKind host) {
    GeneratedTrace trace;
    GeneratedProcess& app = trace.process();
    const format::LaunchShape shape = app.shape("step");
    constexpr std::uint64_t kRound = 10'000'000;
    for (std::uint64_t start = kRound; start < 9 * kRound; start += kRound) {
      app.copy(start, start + 8'000'000,
               {.bytes = 64 << 20,
                .kind = format::CopyKind::kHtoD,
                .source = host,
                .destination = format::MemoryKind::kDevice});
      app.launch(shape, start + 8'001'000, start + 8'101'000);
    }
    return snapshot_at(trace.finish(10 * kRound));
  };
  before = copying(format::MemoryKind::kPinned);
  after = copying(format::MemoryKind::kPageable);
  result = compare_runs(before, after);
  EXPECT_THAT(regressed(), IsEmpty());
  limits.findings = GatedFindings::kAll;
  result = compare_runs(before, after, limits);
  EXPECT_THAT(regressed(), ElementsAre("pageable-copies"));
  result = compare_runs(before, after, limits, parse_accepted("pageable-copies", "list"));
  EXPECT_THAT(regressed(), IsEmpty());
}

TEST_F(Compare, AcceptedLinesCoverOnlyWhatTheyName) {
  accepted =
      "uncoalesced-global st*p | in[i*8]\nsectors step(float *)\ntime other\n"
      "uncoalesced-global step | in[j]\n";
  kernels(loading(4), loading(32));
  EXPECT_THAT(regressed(), IsEmpty());
  EXPECT_EQ(result.count(Outcome::kAccepted), 2);
  EXPECT_THAT(result.unused_accepted_lines, ElementsAre(3, 4));
  accepted = "time step";
  times({100'000}, {200'000});
  EXPECT_THAT(regressed(), IsEmpty());  // not even in the total
}

TEST(Limits, AnAmbiguousLimitIsRefused) {
  Limits limits;
  for (const char* text : {"5", "0.05", "-1%", "nan%", "inf", "", "5%%", "5,5%", "4KiB"}) {
    EXPECT_THROW(limits.set(kTime, text), CompareError) << text;
  }
  EXPECT_THROW(limits.set(kRegisters, "0.1"), CompareError);
  EXPECT_THROW(limits.set(kSectors, "2"), CompareError);
  limits.set(kTime, "1.5ms");
  EXPECT_EQ(limits.of(kTime)->allowance(7), 1'500'000);
}

TEST(RecordedRuns, EachAgreesWithItself) {
  for (const char* name : {"tour", "known_answers", "pytorch", "ranks"}) {
    const Snapshot run = snapshot_at(std::string(GPROF_RECORDINGS_DIR "/") + name + ".gprof");
    const Comparison same = compare_runs(run, run);
    EXPECT_EQ(same.count(Outcome::kRegression) + same.count(Outcome::kBetter), 0) << name;
    EXPECT_EQ(same.kernels.size(), run.kernels.size()) << name;
    EXPECT_EQ(same.findings.size(), run.findings.size()) << name;
  }
}

TEST(ChangeWording, RoundingHidesNeitherAChangeNorWhatIsLeft) {
  const auto growth_to = [](double after) {
    return row_of(Change{.figure = &kTotalTime, .before = 100'000, .after = after}).at(3).words();
  };
  EXPECT_EQ(growth_to(100'000), "0%");
  EXPECT_EQ(growth_to(99'990), "<0.1%");
  EXPECT_EQ(growth_to(100'100), "+0.1%");
  EXPECT_EQ(growth_to(10), "-99.9%");
  EXPECT_EQ(growth_to(0), "-100.0%");
}

TEST(RecordedRuns, TwoRanksOfTheTourDifferFromOneOnlyInLaunches) {
  const Snapshot one = snapshot_at(GPROF_RECORDINGS_DIR "/tour.gprof");
  const Snapshot two = snapshot_at(GPROF_RECORDINGS_DIR "/ranks.gprof");
  Limits limits;
  limits.set(kTime, "off");  // the ranks may have shared the GPU
  limits.set(kTotalTime, "off");
  EXPECT_EQ(compare_runs(one, two, limits).count(Outcome::kRegression), one.kernels.size());
  limits.set(kLaunches, "100%");
  EXPECT_EQ(compare_runs(one, two, limits).count(Outcome::kRegression), 0);
}

}  // namespace
}  // namespace gprof::testing
