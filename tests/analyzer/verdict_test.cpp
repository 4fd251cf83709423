// Verdicts, the bounds that they put on a fix, and the rules about a launch's shape.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "analyzer/report/layout.h"
#include "collector/format/further_counters.h"
#include "collector/format/operation.h"
#include "tests/analyzer/advice_fixture.h"

namespace gprof::testing::verdict_test {
namespace {

using namespace analyzer;
using ::testing::HasSubstr;

// One launch, repeated ten times; by default it takes 100 us.
struct OneLaunch : Scenario {
  explicit OneLaunch(const format::LaunchShape& dims, std::optional<Busy> busy = std::nullopt,
                     const Code& code = Code(), const char* name = "mine",
                     std::uint64_t time = 100 * kUs) {
    const auto shape = app.shape(name, dims);
    for (std::uint64_t at = 0; at < 10; ++at) app.launch(shape, at * time, (at + 1) * time);
    if (busy) count(shape, *busy);
    if (!code.records.empty()) app.measure(shape, code);
    found = judge();
  }
  [[nodiscard]] std::optional<Bound> bound() const { return main_shape().verdict.bound; }
  [[nodiscard]] nlohmann::json kernel() const {
    return nlohmann::json::parse(written_by(write_json_report))["kernels"][0];
  }
  [[nodiscard]] std::string in_depth() const {
    std::ostringstream out;
    write_text(kernel_report(loaded.trace, loaded.analysis), out);
    return out.str();
  }
  std::string found;
};

using Further = std::map<std::string, double>;

// Those that are not given are idle.
Further with_all_units(Further given = {}) {
  for (const char* unit :
       {"link", "atomic", "texture", "constant", "load_store", "sfu", "fma", "alu"}) {
    given.try_emplace(std::string(unit) + "_busy", 0);
  }
  return given;
}

// One more instruction, which 1,000 full warps run.
Code doing(Code code, format::OperationKind kind, std::uint8_t flops, std::uint64_t lanes_off = 0) {
  code.warps(1000).plain(1);
  code.records.back().flags |= as_flags(format::Operation{kind, flops});
  code.records.back().predicated_off = 1000 * lanes_off;
  return code;
}

format::LaunchShape grid(std::uint32_t blocks, std::uint32_t threads,
                         std::uint32_t registers = 32) {
  return {.grid = {blocks, 1, 1}, .block = {threads, 1, 1}, .registers_per_thread = registers};
}

TEST(Verdict, NamesTheBusiestUnitOrTheLackOfOne) {
  EXPECT_EQ(OneLaunch({}, Busy{.dram = 0.8}).bound(), Bound::kMemory);
  EXPECT_EQ(OneLaunch({}, Busy{.issue = 0.7, .l1 = 0.9}).bound(), Bound::kMemory);
  EXPECT_EQ(OneLaunch({}, Busy{.dram = 0.7, .tensor = 0.8}).bound(), Bound::kCompute);
  EXPECT_EQ(OneLaunch({}, Busy{.dram = 0.59}).bound(), Bound::kLatency);
  EXPECT_EQ(OneLaunch(grid(50, 256), Busy{}).bound(), Bound::kTooLittleWork);
  EXPECT_EQ(OneLaunch({}, Busy{}, Code(), "brief", 3 * kUs).bound(), Bound::kTooLittleWork);
}

TEST(Verdict, NeverRestsOnAUnitThatWasNotRead) {
  using namespace format;
  for (const char* unread : {kCounterDramReadBytes, kCounterL2Busy, kCounterL1Busy,
                             kCounterIssueBusy, kCounterTensorBusy, kCounterFp64Busy}) {
    EXPECT_EQ(OneLaunch({}, Busy{.unread = unread}).bound(), std::nullopt) << unread;
  }
  EXPECT_THAT(OneLaunch({}, Busy{.unread = kCounterFp64Busy}).written_by(write_text_report),
              HasSubstr("how busy the FP64 pipe was"));
  // The unread unit could be the busier one, and of the other kind.
  EXPECT_FALSE(OneLaunch({}, Busy{.l1 = 0.65, .unread = kCounterTensorBusy}).bound());
  EXPECT_FALSE(OneLaunch({}, Busy{.issue = 0.65, .unread = kCounterDramReadBytes}).bound());
  EXPECT_EQ(OneLaunch({}, Busy{.l1 = 0.65, .unread = kCounterDramReadBytes}).bound(),
            Bound::kMemory);
  EXPECT_EQ(OneLaunch({}, Busy{.issue = 0.9, .unread = kCounterDramReadBytes}).bound(),
            Bound::kCompute);
}

TEST(Verdict, NamesEachFurtherUnit) {
  for (const auto& [unit, verdict, words] : {std::tuple("link", "memory", "link to L2"),
                                             {"atomic", "memory", "atomics"},
                                             {"texture", "memory", "texture unit"},
                                             {"constant", "memory", "constant cache"},
                                             {"load_store", "memory", "load/store pipe"},
                                             {"sfu", "compute", "SFU"},
                                             {"fma", "compute", "FMA pipe"},
                                             {"alu", "compute", "integer pipe"}}) {
    const OneLaunch run({}, Busy{.further = with_all_units({{std::string(unit) + "_busy", 0.7}})});
    const nlohmann::json kernel = run.kernel();
    EXPECT_EQ(kernel["verdict"], verdict);
    EXPECT_EQ(kernel["limit"], unit);
    EXPECT_EQ(kernel["busy"][unit], 0.7);
    EXPECT_THAT(run.summary(), HasSubstr(std::string("  ") + words + "\n"));
  }
  EXPECT_EQ(OneLaunch({}, Busy{.further = with_all_units()}).bound(), Bound::kLatency);
}

// The readings are an H200's, for a sum into one float.
TEST(Verdict, AtomicsOnOneAddressAreAtTheirPeakInEveryThirdCycle) {
  const auto with_mean = [](double mean) {
    return OneLaunch({}, Busy{.further = with_all_units(
                                  {{"atomic_busy", 0.3333}, {"mean_atomic_busy", mean}})})
        .kernel();
  };
  EXPECT_EQ(with_mean(0.0035)["limit"], "atomic");
  EXPECT_NEAR(with_mean(0.0035)["busy"]["atomic"], 1, 0.02);
  EXPECT_EQ(with_mean(0.3)["verdict"], "latency");
}

TEST(Verdict, WithoutTheFurtherPassesTakesAUnitNearItsPeak) {
  const Further first_pass = {{format::kCounterL1Wavefronts, 1}};
  EXPECT_EQ(OneLaunch({}, Busy{.dram = 0.85, .further = first_pass}).bound(), Bound::kMemory);
  EXPECT_FALSE(OneLaunch({}, Busy{.dram = 0.7, .further = first_pass}).bound());
  const OneLaunch idle({}, Busy{.further = first_pass});
  EXPECT_FALSE(idle.bound());
  EXPECT_THAT(idle.kernel()["verdict_reason"], HasSubstr("the others were not read"));
  EXPECT_THAT(OneLaunch({}, Busy{}).kernel()["verdict_reason"], HasSubstr("lacks the SFU"));
}

TEST(Verdict, TellsSharedMemoryFromL1) {
  const auto limit = [](double shared) {
    return OneLaunch({}, Busy{.l1 = 0.9,
                              .further = with_all_units({{format::kCounterL1Wavefronts, 100},
                                                         {"shared_wavefronts", shared}})})
        .kernel();
  };
  EXPECT_EQ(limit(90)["limit"], "shared");
  EXPECT_EQ(limit(90)["verdict_reason"], "bound by memory: shared memory at 90% of peak");
  EXPECT_EQ(limit(50)["verdict_reason"], "bound by memory: L1 and shared memory at 90% of peak");
  EXPECT_EQ(limit(0)["verdict_reason"], "bound by memory: L1 at 90% of peak");
  EXPECT_EQ(limit(0)["limit"], "l1");
}

TEST(Verdict, OfUnitsNearTheirPeakNamesTheOneThatIsHardestToEase) {
  const nlohmann::json product = OneLaunch({}, Busy{.l1 = 0.94, .tensor = 0.93}).kernel();
  EXPECT_EQ(product["verdict"], "compute");
  EXPECT_EQ(product["limit"], "tensor");
  EXPECT_EQ(OneLaunch({}, Busy{.l1 = 0.94, .tensor = 0.7}).kernel()["limit"], "l1");
  EXPECT_EQ(OneLaunch({}, Busy{.dram = 0.88, .issue = 0.9}).kernel()["limit"], "dram");
  // Each store of a naive transpose crosses the link, and is then looked up.
  const Further scattered = with_all_units({{"link_busy", 0.8}, {"l2_slice_busy", 0.75}});
  EXPECT_EQ(OneLaunch({}, Busy{.further = scattered}).kernel()["limit"], "link");
}

TEST(Verdict, DoesNotNameTheTensorCoresForPlainHalves) {
  const Busy both{.tensor = 0.75, .further = with_all_units({{"fma_busy", 0.74}})};
  using enum format::OperationKind;
  EXPECT_EQ(OneLaunch({}, both, doing(Code(), kFp16, 4)).kernel()["limit"], "fma");
  EXPECT_EQ(OneLaunch({}, both, doing(Code(), kTensor, 0)).kernel()["limit"], "tensor");
}

TEST(Traffic, OfSharedMemoryIsNoneWhereOnlyTheWarpsStartsAreCounted) {
  const Further counted = with_all_units({{"shared_wavefronts", 32768}, {"l2_read_sectors", 1}});
  const auto bytes = [&](const Code& code) {
    return OneLaunch({}, Busy{.further = counted}, code).kernel()["memory"]["shared_bytes"];
  };
  EXPECT_EQ(bytes(Code().plain(1)), 0);
  EXPECT_EQ(bytes(Code(10).shared(2, 1)), 10 * 2 * 128);
}

TEST(Verdict, IsShownBesideTheMedianOfItsOwnShape) {
  Scenario sweep;
  const auto small = sweep.app.shape("swept", grid(1000, 256));
  const auto large = sweep.app.shape("swept", grid(9000, 256));
  for (std::uint64_t at = 0; at < 3; ++at) sweep.app.launch(small, at * kMs, at * kMs + 7 * kUs);
  sweep.app.launch(large, 5 * kMs, 5 * kMs + 100 * kUs);
  sweep.count(large, {.dram = 0.9});
  sweep.judge();
  EXPECT_THAT(sweep.summary(), ::testing::ContainsRegex("swept .* \\*100 us .* DRAM\n"));
}

TEST(Arithmetic, CountsTheLanesThatRunByPrecision) {
  using enum format::OperationKind;
  const Code code = doing(doing(doing(Code(), kFp32, 2), kFp64, 1, /*lanes_off=*/24), kInteger, 0);
  const OneLaunch run({},
                      Busy{.dram = 0.5,
                           .further = with_all_units({{"l2_read_sectors", 200},
                                                      {"l2_write_sectors", 40},
                                                      {"atomic_sectors", 10},
                                                      {"l2_cycles_per_second", 5e12 / 64}})},
                      code);
  const nlohmann::json kernel = run.kernel();
  EXPECT_EQ(kernel["flops_by_precision"]["fp32"], 1000 * 32 * 2);
  EXPECT_EQ(kernel["flops_by_precision"]["fp64"], 1000 * 8);
  EXPECT_EQ(kernel["flops_by_precision"]["tensor_bf16"], 0);
  EXPECT_EQ(kernel["flops"], 72'000);
  EXPECT_EQ(kernel["shapes"][0]["flops"], 72'000);
  EXPECT_EQ(kernel["flops_per_second"], 72'000 * 10'000);
  EXPECT_EQ(kernel["precision"], "fp32");
  EXPECT_EQ(kernel["peak_flops_per_second"], 2 * 128 * 100 * 1e9);
  EXPECT_EQ(kernel["arithmetic_intensity"], 72'000 / 50e6);
  EXPECT_EQ(kernel["roofline"][1]["intensity"], 72'000 / (250 * 32));
  EXPECT_EQ(kernel["roofline"][1]["roof_flops_per_second"], 9 * 5e12);
  EXPECT_EQ(kernel["roofline"][2]["intensity"], nullptr);
  EXPECT_EQ(kernel["instruction_mix"]["integer"], 1000);
  EXPECT_EQ(kernel["predicated_off_lanes"], 24 / 3);
  EXPECT_THAT(run.in_depth(),
              ::testing::ContainsRegex("L2 +7.81 KiB +5000 GB/s +9.00 +45.0 TFLOP"));
}

TEST(Arithmetic, NeedsTheCountersOfTheTensorCoresIfTheyRan) {
  const Code code = doing(Code(), format::OperationKind::kTensor, 0);
  const OneLaunch uncounted({}, Busy{.tensor = 0.5, .further = with_all_units()}, code);
  EXPECT_EQ(uncounted.kernel()["flops"], nullptr);
  EXPECT_THAT(uncounted.kernel()["flops_reason"], HasSubstr("tensor cores"));
  const Further counts = with_all_units({{"tensor_fp16_flops", 0}, {"tensor_bf16_flops", 4e10}});
  const nlohmann::json kernel =
      OneLaunch({}, Busy{.tensor = 0.5, .further = counts}, code).kernel();
  EXPECT_EQ(kernel["flops_per_second"], 4e14);
  EXPECT_EQ(kernel["precision"], "tensor_bf16");
  EXPECT_DOUBLE_EQ(kernel["peak_flops_per_second"], 8e14);
}

TEST(Arithmetic, IsUnknownInAnOlderTrace) {
  const OneLaunch old({}, Busy{}, Code().plain(3));
  for (const char* key : {"flops", "flops_per_second", "memory", "instruction_mix"})
    EXPECT_EQ(old.kernel().at(key), nullptr) << key;
  EXPECT_THAT(old.in_depth(), HasSubstr("FLOPs are not measured: an older gprof-collect"));
}

TEST(Verdict, BandwidthGoesByTheCountersOwnDuration) {
  const OneLaunch warm({}, Busy{.dram = 0.8, .unread = format::kCounterFp64Busy}, Code(), "mine",
                       40 * kUs);
  const auto kernel = nlohmann::json::parse(warm.written_by(write_json_report))["kernels"][0];
  EXPECT_EQ(kernel["verdict"], "memory");
  EXPECT_EQ(kernel["dram_bytes_per_second"], 800e9);
  EXPECT_EQ(kernel["peak_dram_bytes_per_second"], 1000e9);
  EXPECT_EQ(kernel["busy"]["fp64"], nullptr);
  EXPECT_THAT(warm.written_by(write_text_report),
              HasSubstr("800 GB/s, 80% of the peak of 1000 GB/s"));
}

TEST(Verdict, WithoutCountersIsUnknownUnlessTheGridTells) {
  const auto kernel =
      nlohmann::json::parse(OneLaunch({}).written_by(write_json_report))["kernels"][0];
  EXPECT_EQ(kernel["verdict"], nullptr);
  EXPECT_EQ(kernel["dram_bytes_per_second"], nullptr);
  EXPECT_EQ(kernel["verdict_reason"], "not measured: the run ended before it could be measured");
  EXPECT_EQ(OneLaunch(grid(1, 1)).bound(), Bound::kTooLittleWork);
}

TEST(Verdict, IsUnknownIfTheCountersAreOfAFarShorterLaunch) {
  const OneLaunch slow({}, Busy{}, Code(), "mine", 400 * kUs);
  EXPECT_FALSE(slow.bound());
  EXPECT_THAT(slow.written_by(write_text_report), HasSubstr("far shorter"));
  // The counters' launch took 100 us: three times that, and 20 us for cold caches, still passes.
  EXPECT_TRUE(OneLaunch({}, Busy{}, Code(), "mine", 320 * kUs).bound());
}

TEST(TimeAtStake, IsBoundByTheUnitsThatAFixLeavesBusy) {
  const Code conflicts = Code().line(1).shared(32, 1);
  EXPECT_EQ(OneLaunch({}, {}, conflicts).top().time_at_stake, 1'000'000 * 31 / 32);
  EXPECT_EQ(OneLaunch({}, Busy{.issue = 0.6, .l1 = 0.9}, conflicts).top().time_at_stake, 400'000);
  EXPECT_EQ(OneLaunch({}, Busy{.issue = 0.95}, conflicts).found, "note bank-conflict");
}

TEST(TimeAtStake, CoalescingSavesOnlyTheDramTrafficThatIsWasted) {
  // DRAM is at its limit with 93 MB. The ideal sectors hold half of that, or all of it.
  const auto strided = [](std::uint64_t warps) { return Code(warps).line(1).load(32, 5); };
  const std::uint64_t warps = 93'000'000 / (5 * 32);
  EXPECT_EQ(OneLaunch({}, Busy{.dram = 0.93}, strided(warps / 2)).top().time_at_stake, 500'000);
  EXPECT_EQ(OneLaunch({}, Busy{.dram = 0.93}, strided(warps)).found, "note uncoalesced-global");
}

TEST(TimeAtStake, AnExcessThatCachesAbsorbIsANote) {
  const Code pairs = Code(70'000'000 / (4 * 32)).line(1).load(8, 4);
  EXPECT_EQ(OneLaunch({}, Busy{.dram = 0.7}, pairs).found, "note uncoalesced-global");
  EXPECT_EQ(OneLaunch({}, Busy{.dram = 0.7, .l1 = 0.6}, pairs).found, "warning uncoalesced-global");
}

TEST(UnevenLanes, AreFoundBehindAnUnrolledLoopsGuard) {
  const auto loop_at = [](std::uint32_t line) {
    return Code(100)
        .line(1)
        .plain(9)
        .line(2)
        .branch(100)
        .warps(3000)
        .line(3)
        .plain(8, 1)
        .line(line)
        .branch(0, 1);
  };
  EXPECT_EQ(OneLaunch({}, {}, loop_at(2)).found, "warning uneven-lanes");
  EXPECT_EQ(OneLaunch({}, {}, loop_at(3)).found, "warning divergent-branch");
}

TEST(TooFewBlocks, WarnsOfOneThreadWithNoCounters) {
  const OneLaunch serial(grid(1, 1));
  EXPECT_EQ(serial.found, "warning too-few-blocks");
  EXPECT_DOUBLE_EQ(*serial.top().ratio, 100 * 32) << "blocks that fit";
  const auto finding = nlohmann::json::parse(serial.written_by(write_json_report))["findings"][0];
  EXPECT_EQ(finding["kernel"], "mine");
  for (const char* key : {"file", "line", "offset", "source_problem"})
    EXPECT_EQ(finding.at(key), nullptr) << key;
}

TEST(TooFewBlocks, CountsThreadsToo) {
  const OneLaunch thin(grid(200, 64), Busy{}, Code().line(7).plain(1));
  EXPECT_EQ(thin.found, "warning too-few-blocks");
  EXPECT_THAT(thin.top().title, HasSubstr("too few threads"));
  EXPECT_EQ(place_of(thin.loaded.trace, thin.top()), "app.cu:7");
  EXPECT_EQ(OneLaunch(grid(200, 64)).found, "note too-few-blocks");
}

TEST(TooFewBlocks, StaysQuietWhereMoreBlocksWouldNotHelp) {
  EXPECT_EQ(OneLaunch(grid(1, 256), {}, Code(), "brief", 19 * kUs).found, "");
  EXPECT_EQ(OneLaunch(grid(100, 128), Busy{.tensor = 0.8}).found, "");
  EXPECT_EQ(OneLaunch(grid(1, 256), {}, Code(), "ampere_sgemm_128x64_nn").found,
            "note too-few-blocks");

  Scenario hello;
  hello.app.launch(hello.app.shape("greet", grid(1, 2)), 0, 199 * kUs);
  EXPECT_EQ(hello.judge(), "");

  Scenario side_by_side;
  const auto shape = side_by_side.app.shape("mine", grid(25, 256));
  for (std::uint32_t stream = 1; stream <= 4; ++stream)
    side_by_side.app.launch(shape, stream, kMs, {.stream = stream});
  EXPECT_EQ(side_by_side.judge(), "");
}

TEST(LowOccupancy, NamesTheLimitAndWhatWouldLiftIt) {
  // 65,536 registers hold 2 blocks of 256 x 128, or 3 of 256 x 80.
  const OneLaunch registers(grid(8000, 256, 128), Busy{.dram = 0.279});
  EXPECT_EQ(registers.found, "warning low-occupancy");
  EXPECT_EQ(registers.top().title, "low occupancy, 25% with 128 registers a thread");
  EXPECT_THAT(registers.top().advice, HasSubstr("At most 80 registers"));
  EXPECT_EQ(registers.top().time_at_stake, 700'000);

  EXPECT_THAT(OneLaunch(grid(64'000, 32), Busy{}).top().advice,
              HasSubstr("Blocks of 256 threads would give 100%"));
  // 228 KiB hold 4 blocks of 48 + 1 KiB, or 16 of 13 + 1.
  format::LaunchShape hoarding = grid(8000, 64);
  hoarding.dynamic_shared_bytes = 48 * 1024;
  EXPECT_THAT(OneLaunch(hoarding, Busy{}).top().advice, HasSubstr("At most 13 KiB"));

  // An SM's 64 barriers serve 4 blocks with 16 each, or 6 with 10.
  format::LaunchShape named = grid(8000, 128);
  named.barriers = 16;
  const OneLaunch barriers(named, Busy{});
  EXPECT_EQ(barriers.top().title, "low occupancy, 25% with 16 barriers a block");
  EXPECT_THAT(barriers.top().advice, HasSubstr("barrier ids below 10 would give 38%"));
}

TEST(LowOccupancy, ByDesignIsAtMostANote) {
  const format::LaunchShape gemm = grid(8000, 256, 255);
  EXPECT_EQ(OneLaunch(gemm, Busy{.issue = 0.8}).found, "");
  EXPECT_EQ(OneLaunch(gemm, Busy{.tensor = 0.5}).found, "note low-occupancy");
  EXPECT_EQ(OneLaunch(gemm).found, "note low-occupancy");
  EXPECT_EQ(OneLaunch(grid(100, 256, 255), Busy{}).found, "") << "all its blocks fit at once";
}

TEST(PartialWarps, GoByTheShareOfUnusedLanes) {
  const OneLaunch narrow(grid(64'000, 8), Busy{});
  EXPECT_EQ(narrow.found, "warning partial-warps");
  EXPECT_EQ(narrow.top().time_at_stake, 1'000'000 * 24 / 32);
  EXPECT_EQ(OneLaunch(grid(64'000, 100)).found, "note partial-warps");
  EXPECT_EQ(OneLaunch(grid(64'000, 1000)).found, "");
  EXPECT_EQ(OneLaunch(grid(64'000, 48), Busy{.dram = 0.9}).found, "") << "DRAM is the limit";
}

TEST(TailWave, IsAWarningOnlyWhereTheLossIsCertain) {
  // 800 blocks of 256 threads run at once.
  const OneLaunch over(grid(808, 256), Busy{});
  EXPECT_EQ(over.found, "warning tail-wave");
  EXPECT_EQ(over.top().time_at_stake, 1'000'000 * (1600 - 808) / 1600);
  EXPECT_EQ(OneLaunch(grid(808, 256)).found, "note tail-wave");
  EXPECT_EQ(OneLaunch(grid(808, 256), Busy{.issue = 0.88}).found, "");
  EXPECT_EQ(OneLaunch(grid(800, 256), Busy{}).found, "");
  EXPECT_EQ(OneLaunch(grid(8008, 256), Busy{}).found, "");
  EXPECT_EQ(OneLaunch(grid(101, 1024, 64), Busy{.issue = 0.5}).found, "warning tail-wave");

  format::LaunchShape in_clusters = grid(104, 1024, 64);
  in_clusters.cluster = {8, 1, 1};
  EXPECT_EQ(OneLaunch(in_clusters, Busy{}).found, "") << "its wave may have fewer than 100 blocks";
}

Code with_local_accesses(int local, int others) {
  Code code = Code().line(1).plain(others - 1).load(4, 4).line(2).plain(local);
  for (format::InstructionRecord& record : code.records) {
    if (record.line == 2) record.local_accesses = record.executed;
  }
  return code;
}

TEST(LocalMemory, GoesByUseAndNotBySize) {
  const OneLaunch spilling({}, {}, with_local_accesses(9, 91));
  EXPECT_EQ(spilling.found, "warning local-memory");
  EXPECT_EQ(spilling.top().location.line, 2);
  EXPECT_EQ(spilling.top().time_at_stake, 900'000);
  EXPECT_EQ(OneLaunch({}, {}, with_local_accesses(3, 97)).found, "note local-memory");
  EXPECT_EQ(OneLaunch({.local_bytes_per_thread = 512}, {}, with_local_accesses(1, 99)).found, "");

  const OneLaunch uncounted({.local_bytes_per_thread = 512});
  EXPECT_EQ(uncounted.found, "note local-memory");
  EXPECT_FALSE(uncounted.top().time_at_stake);
}

}  // namespace
}  // namespace gprof::testing::verdict_test
