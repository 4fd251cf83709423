// The rules about source lines, on generated traces.
#include <gmock/gmock.h>

#include "tests/analyzer/generated_trace.h"

namespace gprof::testing::line_rules_test {
namespace {

using namespace analyzer;

constexpr std::uint64_t kWarps = 32768;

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

std::string advice_at(const std::string& line, const Code& code) {
  return judge(code, "mine", {}, line).analysis.findings.at(0).advice;
}

TEST(MemoryRules, AdviceFitsWhatTheLineSays) {
  using ::testing::HasSubstr;
  const Code load = Code().line(1).load(32, 4);
  const Code store = Code().line(1).store(32, 4);
  const Code shared = Code().line(1).shared(32, 1);
  EXPECT_THAT(advice_at("w[i] = p[i].mass;", load), HasSubstr("field an array of its own"));
  EXPECT_THAT(advice_at("p[i].mass = w[i];", store), HasSubstr("field an array of its own"));
  EXPECT_THAT(advice_at("p[i].mass = w[i * n];", load), HasSubstr("along the last index"));
  EXPECT_THAT(advice_at("s += a[threadIdx.x * n];", load), HasSubstr("along the last index"));
  EXPECT_THAT(advice_at("s += p[next[i]].mass;", load), HasSubstr("comes from data"));
  EXPECT_THAT(advice_at("s += tile[threadIdx.x][0];", shared), HasSubstr("4 bytes longer"));
  EXPECT_THAT(advice_at("s += v[2 * i];", Code().line(1).shared(2, 1)),
              HasSubstr("neighbouring elements"));
  EXPECT_THAT(advice_at("s += wide[threadIdx.x][0];", Code().line(1).shared(32, 4)),
              HasSubstr("16 bytes longer"));
  EXPECT_THAT(advice_at("s += v[i].x;", shared), HasSubstr("pad the struct"));
}

TEST(MemoryRules, WithoutLinesAnUnrolledLoopIsStillFound) {
  Code unrolled = Code().plain(2);
  for (int copy = 0; copy < 32; ++copy) unrolled.load(32, 4).load(5, 4);
  EXPECT_EQ(verdict(unrolled), "warning uncoalesced-global offset 0x20");
}

TEST(MemoryRules, ALibrarysKernelGetsAtMostANote) {
  const Code strided = Code().line(1).store(32, 4);
  for (const char* name :
       {"_ZN2at6native18elementwise_kernelILi128EEEvi", "ampere_sgemm_128x64_nn",
        "ncclDevKernel_AllReduce", "_ZN3cub6ReduceEv", "_Z20nhwcAddPaddingKernelI6__halfEvi",
        "_Z11any_of_them17cudnnTensorStruct"}) {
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
}  // namespace gprof::testing::line_rules_test
