// Kernel statistics and the rules, on generated traces.
#include <gtest/gtest.h>

#include "tests/analyzer/generated_trace.h"

namespace gprof::testing {
namespace {

using namespace analyzer;

constexpr std::uint64_t kWarps = 32768;
constexpr format::KernelRecord kInPlace{.flags = format::KernelRecord::kInstrumented};

class Kernels : public ::testing::Test {
 protected:
  GeneratedTrace generated;
  GeneratedProcess& app = generated.process();
  format::LaunchShape kernel = app.shape("_Z4stepPf");
};

TEST_F(Kernels, LaunchesMeasuredInPlaceGetTheirShapesMedian) {
  app.launch(kernel, 0, 10);
  app.launch(kernel, 100, 120);
  app.launch(kernel, 200, 290);
  app.launch(kernel, 1000, 9000, kInPlace);
  app.launch(app.shape("_Z4stepPf", {.block = {64, 1, 1}}), 300, 800);
  app.launch(app.shape("never_timed"), 10'000, 20'000, kInPlace);
  const Analysis analysis = generated.load().analysis;

  const KernelStats& step = analysis.kernels.at(0);
  EXPECT_EQ(step.timing.launches, 5);
  EXPECT_EQ(step.timing.timed_launches, 4);
  EXPECT_EQ(step.timing.estimated_launches, 1);
  EXPECT_EQ(step.timing.total, 10 + 20 + 90 + 20 + 500);
  EXPECT_EQ(step.timing.median, (20 + 90) / 2);
  EXPECT_EQ(step.main_shape().timing.total, 500);
  EXPECT_EQ(step.shapes.at(1).timing.median, 20);
  EXPECT_FALSE(analysis.kernels.at(1).timing.total);
  EXPECT_FALSE(analysis.kernels.at(1).share);
}

TEST_F(Kernels, CountsAreSummedAndImpossibleValuesAreUnknown) {
  app.launch(kernel, 0, 10);
  app.measure(kernel, Code().load(5, 4).load(9, 0).store(32, 4).shared(32, 1).branch(7));
  app.write(format::CounterMeasurement{.key = key_of(kernel),
                                       .counters = {{format::kCounterAchievedOccupancy, 1.7},
                                                    {format::kCounterDramReadBytes, 4096},
                                                    {format::kCounterDramWriteBytes, -1}},
                                       .metrics = {{"ipc", 1.5}, {"broken", -3}}});
  const ShapeStats shape = generated.load().analysis.kernels.at(0).main_shape();
  EXPECT_EQ(shape.efficiency(Access::kLoad), 0.8);
  EXPECT_EQ(shape.efficiency(Access::kStore), 0.125);
  EXPECT_EQ(shape.source->traffic(Access::kLoad).actual, 14 * kWarps);
  EXPECT_EQ(shape.source->traffic(Access::kShared).excess(), 31 * kWarps);
  EXPECT_EQ(shape.source->divergent_branches, 7);
  EXPECT_EQ(shape.instructions(), 5 * kWarps);
  EXPECT_FALSE(shape.achieved_occupancy());
  EXPECT_EQ(shape.counters->dram_read_bytes, 4096);
  EXPECT_FALSE(shape.counters->dram_write_bytes);
  EXPECT_EQ(shape.metrics.at("ipc"), 1.5);
  EXPECT_FALSE(shape.metrics.at("broken"));
}

TEST_F(Kernels, ReportsTheMeasurementThatStandsForMostTime) {
  for (std::uint64_t fast = 0; fast < 5; ++fast) app.launch(kernel, fast * 20, fast * 20 + 10);
  app.measure(kernel, Code().line(3).load(4, 4), app.launch(kernel, 200, 900, kInPlace));
  app.launch(kernel, 1000, 1400);
  app.measure(kernel, Code().line(3).load(32, 4), app.launch(kernel, 2000, 9000, kInPlace));
  app.launch(kernel, 10'000, 10'390);
  const Analysis analysis = generated.load().analysis;
  EXPECT_EQ(analysis.kernels.at(0).main_shape().efficiency(Access::kLoad), 0.125);
  ASSERT_EQ(analysis.findings.size(), 1);
  // The two slow launches, and the median for the one that was measured.
  EXPECT_EQ(analysis.findings[0].time_at_stake, (400 + 390 + 10) * 28 / 32);
}

TEST_F(Kernels, RanksAndModulesGiveEachFindingOnce) {
  const Code strided = Code().line(3).store(32, 4);
  app.measure(kernel, strided, app.launch(kernel, 0, 800));
  const auto namesake = app.shape("_Z4stepPf", {.registers_per_thread = 64});
  app.measure(namesake, Code().line(9).shared(4, 1), app.launch(namesake, 800, 900));
  auto& other = generated.process({.pid = 42, .rank = 1}, hopper("GPU-b"));
  const auto twin = other.shape("_Z4stepPf");
  other.measure(twin, strided, other.launch(twin, 0, 1600));
  const std::vector<Finding> findings = generated.load().analysis.findings;
  ASSERT_EQ(findings.size(), 2);
  EXPECT_EQ(findings[0].time_at_stake, 2400 * 28 / 32);
  EXPECT_EQ(findings[1].time_at_stake, 100 * 3 / 4);
}

std::map<std::string, std::string> source_codes(const Loaded& loaded) {
  std::map<std::string, std::string> codes;
  for (const NotMeasured& entry : loaded.analysis.not_measured) {
    const Kernel& kernel = loaded.trace.kernels[loaded.trace.shapes[entry.shape].kernel];
    if (entry.what == "source") codes[kernel.name] = entry.code;
  }
  return codes;
}

TEST_F(Kernels, TheReasonIsTheLatestSkipElseThePartsSkip) {
  const auto measured = app.shape("measured");
  const auto cut = app.shape("cut");
  for (const auto& shape : {kernel, measured, cut, app.shape("other")}) app.launch(shape, 0, 9);
  app.write(format::Skip{key_of(kernel), "source", "early", "not yet"});
  app.write(format::Skip{key_of(kernel), "source", "budget", "no time left"});
  app.write(format::Skip{key_of(measured), "source", "early", "not yet"});
  app.write(format::Skip{{}, "source", "counters-denied", "ask an administrator"});
  app.measure(measured, Code().plain(1));
  app.measure(cut, Code().line(1).store(32, 4), 0, /*lost=*/1);
  const Loaded loaded = generated.load();
  EXPECT_EQ(source_codes(loaded),
            (std::map<std::string, std::string>{
                {"step(float*)", "budget"}, {"other", "counters-denied"}, {"cut", "damaged"}}));
  EXPECT_TRUE(loaded.analysis.findings.empty());
}

TEST_F(Kernels, WithoutASkipTheReasonIsDerived) {
  app.launch(kernel, 0, 9);
  app.launch(app.shape("node"), 0, 9, {.graph = 1});
  EXPECT_EQ(source_codes(generated.load()),
            (std::map<std::string, std::string>{{"step(float*)", "run-ended"}, {"node", "graph"}}));
}

TEST_F(Kernels, TraceModeIsOneReasonForAll) {
  generated.run.mode = "trace";
  app.launch(kernel, 0, 9);
  app.launch(app.shape("node"), 0, 9, {.graph = 1});
  const auto [trace, analysis] = generated.load();
  const auto groups = group_by_reason(trace, analysis.kernels, analysis.not_measured);
  ASSERT_EQ(groups.size(), 1);
  EXPECT_EQ(groups[0].kernels.size(), 2);
  EXPECT_EQ(analysis.not_measured.at(0).code, "mode-trace");
}

TEST_F(Kernels, AFirstLaunchSlowedByLoadingIsShownApart) {
  const auto first = app.call("cuLaunchKernel", 100, 5100);
  app.overhead(format::OverheadKind::kFunctionLoad, 200, 4200, first);
  app.overhead(format::OverheadKind::kJitCompile, 300, 4000, first);
  app.launch(kernel, 6000, 6010, {.correlation = first});
  app.launch(kernel, 7000, 7010, {.correlation = app.call("cuLaunchKernel", 6500, 6506)});
  const auto slow = generated.load().analysis.kernels.at(0).slow_first_launch;
  ASSERT_TRUE(slow);
  EXPECT_EQ(slow->call, 5000);
  EXPECT_EQ(slow->loading, 4000);
  EXPECT_EQ(slow->later_call, 6);
}

TEST_F(Kernels, FindingsRankByTimeAtStakeWithWarningsFirst) {
  const auto halo = app.shape("halo");
  const auto brief = app.shape("brief");
  app.measure(halo, Code().line(1).load(5, 4), app.launch(halo, 0, 12'000));
  app.measure(brief, Code().line(2).shared(32, 1), app.launch(brief, 0, 100));
  app.measure(kernel, Code().line(3).load(4, 4).store(32, 4), app.launch(kernel, 0, 3600));
  app.write(format::SourceFile{app.text("/src/app.cu"), "a\nb\n\t out[x] = in[y];\r\n", "changed"});
  const auto [trace, analysis] = generated.load();
  ASSERT_EQ(analysis.findings.size(), 3);
  const Finding& top = analysis.findings[0];
  EXPECT_EQ(top.access, Access::kStore);
  EXPECT_EQ(top.ratio, 8);
  EXPECT_EQ(top.time_at_stake, 3600 * 28 / 36);
  EXPECT_EQ(place_of(trace, top), "app.cu:3");
  EXPECT_EQ(quote_of(trace, top), "out[x] = in[y];");
  EXPECT_EQ(source_problem_of(trace, top), "changed");
  EXPECT_EQ(analysis.findings[1].ratio, 32);
  EXPECT_EQ(analysis.findings[2].severity, Severity::kNote);
}

TEST_F(Kernels, AWarningNeedsAPartOfAllKernelTime) {
  app.launch(app.shape("long"), 1000, 200'000);
  app.measure(kernel, Code().line(2).shared(32, 1), app.launch(kernel, 0, 1000));
  EXPECT_EQ(generated.load().analysis.findings.at(0).severity, Severity::kNote);
}

TEST_F(Kernels, AFindingAppearsWhateverBecameOfItsSource) {
  const auto no_lines = app.shape("no_lines");
  const auto moved = app.shape("moved");
  app.measure(no_lines, Code().plain(3).store(32, 4), app.launch(no_lines, 0, 900));
  app.measure(moved, Code().line(7).store(32, 4), app.launch(moved, 0, 800));
  const auto [trace, analysis] = generated.load();
  ASSERT_EQ(analysis.findings.size(), 2);
  EXPECT_EQ(place_of(trace, analysis.findings[0]), "offset 0x30");
  EXPECT_NE(source_problem_of(trace, analysis.findings[0]).find("-lineinfo"), std::string::npos);
  EXPECT_EQ(place_of(trace, analysis.findings[1]), "app.cu:7");
  EXPECT_FALSE(quote_of(trace, analysis.findings[1]));
  EXPECT_EQ(source_problem_of(trace, analysis.findings[1]), "the file is not stored in the trace");
}

TEST_F(Kernels, ABoundsCheckInEachNodeOfAGraphIsNoDivergence) {
  const auto graph = app.call("cuGraphLaunch", 0, 1);
  for (int node = 0; node < 3; ++node) app.launch(kernel, 0, 9, {.correlation = graph, .graph = 1});
  app.measure_graph(kernel, Code(3).line(1).plain(5).branch(3).plain(50, 10), graph, 3);
  const Analysis analysis = generated.load().analysis;
  EXPECT_EQ(analysis.kernels.at(0).main_shape().source_samples.size(), 1);
  EXPECT_TRUE(analysis.findings.empty());
}

// One launch of the code, whose file holds `source`.
Loaded judge(const Code& code, const std::string& name = "mine",
             const format::LaunchShape& dims = {}, const std::string& source = "") {
  GeneratedTrace generated;
  GeneratedProcess& app = generated.process();
  const auto shape = app.shape(name, dims);
  app.measure(shape, code, app.launch(shape, 0, 1000));
  app.write(format::SourceFile{app.text("/src/app.cu"), source});
  return generated.load();
}

// "warning bank-conflict app.cu:3", for each finding.
std::string verdict(const Code& code, const std::string& name = "mine",
                    const format::LaunchShape& dims = {}) {
  const Loaded loaded = judge(code, name, dims);
  std::string text;
  for (const Finding& finding : loaded.analysis.findings) {
    if (!text.empty()) text += "; ";
    text += std::string(name_of(finding.severity)) + " " + std::string(finding.rule) + " " +
            place_of(loaded.trace, finding);
  }
  return text;
}

TEST(MemoryRules, WarnAtTwiceTheIdealAndATenthOfTheKernel) {
  EXPECT_EQ(verdict(Code().line(1).load(8, 4).line(2).load(32, 32)),
            "warning uncoalesced-global app.cu:1");
  EXPECT_EQ(verdict(Code().line(1).load(8, 4).line(2).load(33, 33)),
            "note uncoalesced-global app.cu:1");
  EXPECT_EQ(verdict(Code().line(1).load(8, 4).line(2).load(999, 999)), "");
  EXPECT_EQ(verdict(Code().line(1).atomic(32, 4)), "warning uncoalesced-global app.cu:1");
  EXPECT_EQ(verdict(Code().line(1).shared(2, 1).line(2).shared(8, 8)),
            "warning bank-conflict app.cu:1");
}

TEST(MemoryRules, StayQuietWhereNothingIsWasted) {
  const std::uint64_t broadcast = 1;
  const std::uint64_t float4 = 16;
  EXPECT_EQ(verdict(Code().line(1).load(broadcast, broadcast).load(float4, float4).shared(4, 4)),
            "");
  EXPECT_EQ(verdict(Code().line(1).load(32, 0).shared(32, 0)), "");
  EXPECT_EQ(verdict(Code().line(1).load(5, 4).load(4, 4).load(5, 4).store(4, 4)), "") << "a halo";
  EXPECT_EQ(verdict(Code().line(1).load(2, 1)), "note uncoalesced-global app.cu:1");
}

// 32,768 warps. A warp's floats fill 4 sectors, and each of the 32 banks gives one float a pass.
TEST(MemoryRules, JudgeTheKnownAccessPatterns) {
  struct Pattern {
    const char* access;
    Access kind;
    std::uint64_t actual, ideal;
    std::optional<Severity> severity;
  };
  for (const auto& [access, kind, actual, ideal, severity] : std::initializer_list<Pattern>{
           {"float a[i]", Access::kLoad, 131'072, 131'072},
           {"float a[i + 1]", Access::kLoad, 163'840, 131'072, Severity::kNote},
           {"float a[i * 8]", Access::kLoad, 1'048'576, 131'072, Severity::kWarning},
           {"float a[i / 32]", Access::kLoad, 32'768, 32'768},
           {"double a[i]", Access::kLoad, 262'144, 262'144},
           {"float4 a[i]", Access::kLoad, 524'288, 524'288},
           {"float m[t % 32 * 32]", Access::kShared, 1'048'576, 32'768, Severity::kWarning},
           {"float m[t % 32 * 33]", Access::kShared, 32'768, 32'768},
           {"float4 m[t]", Access::kShared, 131'072, 131'072}}) {
    SCOPED_TRACE(access);
    Code code = Code().line(1);
    (code.*(kind == Access::kShared ? &Code::shared : &Code::load))(actual / kWarps,
                                                                    ideal / kWarps);
    const Analysis analysis = judge(code).analysis;
    const Traffic traffic = analysis.kernels.at(0).main_shape().source->traffic(kind);
    EXPECT_EQ(std::pair(traffic.actual, traffic.ideal), std::pair(actual, ideal));
    ASSERT_EQ(analysis.findings.size(), severity ? 1 : 0);
    if (!severity) continue;
    EXPECT_EQ(analysis.findings[0].severity, severity);
    EXPECT_EQ(analysis.findings[0].ratio, 1.0 * actual / ideal);
  }
}

TEST(MemoryRules, JustUnderTwiceTheIdealIsANote) {
  EXPECT_EQ(verdict(Code().line(1).load(31, 16)), "note uncoalesced-global app.cu:1");
  EXPECT_EQ(verdict(Code().line(1).shared(7, 4)), "note bank-conflict app.cu:1");
  EXPECT_EQ(verdict(Code().line(1).shared(2, 1).line(2).shared(9, 9)),
            "note bank-conflict app.cu:1");
}

TEST(MemoryRules, AHaloIsNoWarningEvenInANarrowTile) {
  // A warp of an 8x8 block covers 4 rows, and each shifted row straddles 2 sectors.
  const Code stencil = Code().line(1).load(8, 4).line(2).load(4, 4).store(4, 4);
  EXPECT_EQ(verdict(stencil, "mine", {.block = {8, 8, 1}}), "note uncoalesced-global app.cu:1");
  EXPECT_EQ(verdict(stencil, "mine", {.block = {16, 16, 1}}),
            "warning uncoalesced-global app.cu:1");
}

TEST(MemoryRules, AGemmWithLowOccupancyByDesignIsClean) {
  const Loaded gemm = judge(Code().line(1).load(16, 16).shared(4, 4).plain(500).store(16, 16),
                            "mine", {.registers_per_thread = 255});
  EXPECT_EQ(gemm.analysis.kernels.at(0).main_shape().occupancy->share, 0.125);
  EXPECT_TRUE(gemm.analysis.findings.empty());
}

std::vector<Finding> spmv(const Code& code) {
  return judge(code, "spmv", {}, "for (j = a; j <= b; ++j) s += val[j] * x[A->col[j]];")
      .analysis.findings;
}

TEST(Gathers, AreReportedApartFromCoalescedRowLoads) {
  // Unrolled twice, with the gathers not last.
  const auto findings =
      spmv(Code().line(1).load(5, 4).load(5, 4).load(32, 4).load(32, 4).load(9, 8).load(9, 8));
  ASSERT_EQ(findings.size(), 1);
  EXPECT_TRUE(findings[0].gather);
  EXPECT_EQ(findings[0].ratio, 8);
  EXPECT_TRUE(findings[0].advice.starts_with("The index comes from data"));
}

TEST(Gathers, AreNotBlamedForStridedRowLoads) {
  const auto banded = spmv(Code().line(1).load(32, 4).load(4, 4).load(32, 4));
  ASSERT_EQ(banded.size(), 1);
  EXPECT_FALSE(banded[0].gather);
  EXPECT_EQ(banded[0].ratio, 8);
  EXPECT_NE(banded[0].advice.find("share each row"), std::string::npos);

  const auto scattered = spmv(Code().line(1).load(32, 4).load(32, 4).load(32, 4));
  ASSERT_EQ(scattered.size(), 2);
  EXPECT_DOUBLE_EQ(scattered[0].excess_share, 2 * 28.0 / 96);
  EXPECT_TRUE(scattered[1].gather);
}

TEST(Gathers, AreNotGuessedWhereTheLoadsDoNotMatchTheText) {
  const auto findings = spmv(Code().line(1).load(32, 4).load(4, 4));
  ASSERT_EQ(findings.size(), 1);
  EXPECT_FALSE(findings[0].gather);
  EXPECT_EQ(findings[0].advice.find("threadIdx"), std::string::npos);

  const auto first = [](const std::string& source, const Code& code) {
    return judge(code, "mine", {}, source).analysis.findings.at(0);
  };
  EXPECT_FALSE(first("s = a[dims[0] * i];", Code().line(1).load(1, 1).load(32, 4)).gather);
  EXPECT_TRUE(first("out[to[i]] = 1;", Code().line(1).load(4, 4).store(32, 4))
                  .advice.starts_with("The index comes from data"));
}

TEST(MemoryRules, WithoutLinesAnUnrolledLoopIsStillFound) {
  Code unrolled = Code().plain(2);
  for (int copy = 0; copy < 32; ++copy) unrolled.load(32, 4).load(5, 4);
  EXPECT_EQ(verdict(unrolled), "warning uncoalesced-global offset 0x20");
}

TEST(MemoryRules, ALibrarysKernelGetsAtMostANote) {
  const Code strided = Code().line(1).store(32, 4);
  for (const char* name : {"_ZN2at6native18elementwise_kernelILi128EEEvi", "ampere_sgemm_128x64_nn",
                           "ncclDevKernel_AllReduce", "_ZN3cub6ReduceEv"}) {
    EXPECT_EQ(verdict(strided, name), "note uncoalesced-global app.cu:1") << name;
  }
  for (const char* name : {"_Z4mineIN6thrust7complexIfEEEvv", "cube", "my_gemm"}) {
    EXPECT_EQ(verdict(strided, name), "warning uncoalesced-global app.cu:1") << name;
  }
}

// Ten full instructions, then a branch at line 2 that splits every warp.
Code split() {
  return Code().line(1).plain(10).line(2).branch(kWarps).line(3);
}

TEST(Divergence, BothSidesBelongToTheBranch) {
  const std::string warning = "warning divergent-branch app.cu:2";
  EXPECT_EQ(verdict(split().plain(20, 16).plain(20, 16).plain(5)), warning);
  // In these, each side alone is under a tenth of the instructions.
  EXPECT_EQ(verdict(split().plain(8, 16).plain(2).plain(8, 16).plain(80)), warning);
  EXPECT_EQ(verdict(split().plain(8, 20).plain(80).plain(8, 12)), warning);
  EXPECT_EQ(verdict(split().plain(80).plain(20, 12)), warning);
  EXPECT_EQ(verdict(split().plain(8, 16).plain(80)), "note divergent-branch app.cu:2");
}

TEST(Divergence, WarnsAtATenthOfTheInstructionsOnFewerThan24Lanes) {
  EXPECT_EQ(verdict(split().plain(10, 23).plain(79)), "warning divergent-branch app.cu:2");
  EXPECT_EQ(verdict(split().plain(10, 23).plain(80)), "note divergent-branch app.cu:2");
  EXPECT_EQ(verdict(split().plain(80, 24).plain(9)), "");
}

TEST(Divergence, OddAndEvenLanesHalveTheWarp) {
  const Analysis analysis = judge(split().warps(100 * kWarps).plain(8, 16)).analysis;
  EXPECT_EQ(analysis.kernels.at(0).main_shape().source->divergent_branches, 32'768);
  EXPECT_EQ(analysis.findings.at(0).ratio, 2);
  EXPECT_DOUBLE_EQ(analysis.findings[0].excess_share, 0.5 * 800 / 811);
}

TEST(Divergence, UniformLoopsInsideTheSidesAreNotBlamed) {
  Code code = split().warps(100 * kWarps).plain(4, 16).branch(0, 16).plain(4, 16).branch(0, 16);
  EXPECT_EQ(verdict(code.warps(kWarps).plain(3)), "warning divergent-branch app.cu:2");
}

TEST(Divergence, AnUnevenLoopIsBlamedAndNotTheBoundsCheckBeforeIt) {
  Code code = Code().line(1).plain(5).branch(1).plain(2);
  code.warps(50 * kWarps).line(4).plain(6, 9).line(3).branch(20 * kWarps, 9);
  EXPECT_EQ(verdict(code.warps(kWarps).plain(3)), "warning uneven-lanes app.cu:3");
}

TEST(Divergence, StaysQuietWhereNoBranchIsAtFault) {
  EXPECT_EQ(verdict(Code().line(1).plain(5).branch(0).plain(50)), "") << "uniform in each warp";
  EXPECT_EQ(verdict(Code().line(1).plain(5, 16).branch(kWarps, 16).plain(50, 8)), "")
      << "blocks of 16 threads";
  EXPECT_EQ(verdict(Code().line(1).plain(5).plain(20, 8).branch(kWarps, 8).plain(2, 7)), "")
      << "few lanes before the branch";
  EXPECT_EQ(verdict(Code().line(1).plain(5).branch(1).plain(50, 31.999)), "") << "the last warp";
  EXPECT_EQ(verdict(Code(2).line(1).plain(5).branch(1).plain(50, 17)), "") << "a tiny launch";
  EXPECT_EQ(verdict(Code(2).line(1).plain(5).warps(20).branch(10).plain(50, 17)), "")
      << "a tiny launch that checks in a loop";
  EXPECT_EQ(verdict(Code(16).line(1).plain(5).branch(8).plain(50, 20), "mine",
                    {.grid = {2, 1, 1}, .block = {32, 8, 1}}),
            "")
      << "the last warp of each row";
}

TEST(Divergence, OneElectedLaneIsANoteUnlessItRunsLong) {
  EXPECT_EQ(verdict(split().plain(6, 1).plain(1, 16).plain(3)), "note divergent-branch app.cu:2");
  EXPECT_EQ(verdict(split().warps(256 * kWarps).plain(4, 1)), "warning divergent-branch app.cu:2");
}

}  // namespace
}  // namespace gprof::testing
