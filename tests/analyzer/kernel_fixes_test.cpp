// The cause that a finding names, and the fix that it computes, on generated kernels.
#include <gmock/gmock.h>

#include <functional>
#include <nlohmann/json.hpp>

#include "collector/format/further_counters.h"
#include "collector/format/lane_width.h"
#include "tests/analyzer/advice_fixture.h"

namespace gprof::testing::kernel_fixes_test {
namespace {

using namespace analyzer;
using enum format::InstructionKind;
using format::AccessKind;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::uint64_t kWarps = 32768;

// Ten launches of 100 us. Each call but judged() is about the instruction that was added last.
struct Measured : Scenario {
  explicit Measured(const format::LaunchShape& dims = {}) : shape(app.shape("mine", dims)) {
    for (std::uint64_t at = 0; at < 10; ++at)
      app.launch(shape, at * 100 * kUs, (at + 1) * 100 * kUs);
    code.line(1).plain(1);
  }

  format::InstructionRecord& last() { return code.records.back(); }

  void lanes(AccessKind kind, int bytes, const std::function<int(int)>& address) {
    const bool shared = kind >= AccessKind::kSharedLoad;
    format::WarpAccessRecord access{
        .measurement = 1,
        .function = shape.name,
        .offset = last().offset,
        .active = ~0U,
        .bytes = static_cast<std::uint8_t>(bytes),
        .kind = kind,
        .actual = static_cast<std::uint8_t>((shared ? last().wavefronts : last().sectors) / kWarps),
        .ideal =
            static_cast<std::uint8_t>((last().ideal_wavefronts + last().ideal_sectors) / kWarps)};
    for (int lane = 0; lane < 32; ++lane) access.addresses[lane] = 1024 + address(lane);
    app.record(access);
  }

  void waits(const char* reason, std::uint64_t samples) {
    app.record(format::StallRecord{2, shape.name, last().offset, 0, 0, app.text(reason), samples,
                                   last().traits});
    ++stalls;
  }

  std::string judged(std::optional<Busy> busy = std::nullopt, const std::string& source = "") {
    if (busy) count(shape, *busy);
    for (format::InstructionRecord& each : code.records) {
      each.measurement = 1;
      each.function = shape.name;
      each.file = app.text("/src/app.cu");
      if (each.traits.kind == kUnknown) each.traits.kind = kOther;
    }
    for (format::InlinedCall& call : calls) call.file = app.text("/src/app.cu");
    app.write(code.records);
    app.write(format::SourceMeasurement{
        .key = key_of(shape),
        .method = format::kMethodReplay,
        .id = 1,
        .instruction_records = static_cast<std::uint32_t>(code.records.size()),
        .calls = calls});
    if (stalls > 0) app.write(format::StallMeasurement{key_of(shape), 0, 2, stalls});
    app.write(format::SourceFile{app.text("/src/app.cu"), source});
    return judge();
  }

  format::LaunchShape shape;
  Code code;
  std::vector<format::InlinedCall> calls;
  std::uint32_t stalls = 0;
};

int scrambled(int lane) {
  return lane * lane * 37 % 251;
}

TEST(Padding, ShiftsEachRowOfANarrowBlockPastTheOneBefore) {
  Measured window({.block = {16, 4, 1}});
  window.code.line(2).shared(2, 1);
  window.lanes(AccessKind::kSharedLoad, 4,
               [](int lane) { return lane / 16 * 640 + lane % 16 * 4; });
  window.judged({}, "__shared__ float s[4][160];\nsum += s[threadIdx.y][threadIdx.x + j];");
  EXPECT_EQ(window.top().pad_bytes, 16 * 4);
  EXPECT_EQ(window.top().advice, "Pad each row of s by 16 elements, from 160 to 176.");
}

TEST(Padding, KeepsTheAlignmentOfFragmentsAndOfWideAccesses) {
  Measured fragments;
  fragments.code.line(2).shared(8, 1);
  fragments.lanes(AccessKind::kSharedLoad, 4,
                  [](int lane) { return lane / 4 * 256 + lane % 4 * 4; });
  fragments.judged({}, "__shared__ float t[64][64];\nload_matrix_sync(a, &t[0][0], 64);");
  EXPECT_EQ(fragments.top().pad_bytes, 16);
  EXPECT_THAT(fragments.top().advice, Not(HasSubstr("wizzle"))) << "wmma can't follow one";

  // Rows 16 bytes longer put eight of a column's lanes on different banks.
  Measured column;
  column.code.line(2).shared(4, 4);
  column.lanes(AccessKind::kSharedStore, 16, [](int lane) { return lane * 16; });
  column.code.line(3).shared(32, 1);
  column.lanes(AccessKind::kSharedLoad, 4, [](int lane) { return lane * 512; });
  column.judged({}, "__shared__ float t[32][128];\n*(float4*)&t[y][4 * x] = v;\nsum += t[x][y];");
  EXPECT_EQ(column.top().pad_bytes, std::nullopt);
  EXPECT_THAT(column.top().advice, AllOf(HasSubstr("by 4 elements"), HasSubstr("leaves 4.0x")));
}

TEST(Padding, GoesByTheDeclaredRowWhereLanesAreSeveralApart) {
  Measured turned;
  turned.code.line(2).shared(2, 1);
  turned.lanes(AccessKind::kSharedStore, 4,
               [](int lane) { return lane % 2 * 2048 + lane / 2 * 4; });
  turned.judged({}, "__shared__ float t[8][128];\nt[x % 2 * 4][x / 2] = v;");
  EXPECT_EQ(turned.top().pad_bytes, 64 / 4);
}

TEST(Padding, IsNotOfferedForIndicesFromData) {
  Measured bins;
  bins.code.line(2).shared(3, 1);
  bins.last().traits.kind = kAtomic;
  bins.lanes(AccessKind::kSharedAtomic, 4, [](int lane) { return 4 * scrambled(lane); });
  EXPECT_EQ(bins.judged({}, "\natomicAdd(&bins[warp][key], 1);"), "note bank-conflict");
  EXPECT_THAT(bins.top().advice, HasSubstr("no padding helps"));
  EXPECT_EQ(
      nlohmann::json::parse(bins.written_by(write_json_report))["findings"][0].at("pad_bytes"),
      nullptr);
}

TEST(Weighing, AFaultThatWarpsDoNotWaitForIsNoWarning) {
  const auto found = [](bool is_shared, const char* reason) {
    Measured kernel;
    is_shared ? kernel.code.shared(32, 1) : kernel.code.load(32, 4);
    kernel.waits(reason, 980);
    kernel.waits("long_scoreboard", 20);
    return kernel.judged(Busy{.l1 = 0.4});
  };
  EXPECT_EQ(found(true, "short_scoreboard"), "warning bank-conflict");
  EXPECT_EQ(found(true, "wait"), "note bank-conflict");
  EXPECT_EQ(found(false, "lg_throttle"), "warning uncoalesced-global");
  EXPECT_EQ(found(false, "math_pipe_throttle"), "note uncoalesced-global");
}

TEST(Weighing, AFindingsShareIsItsOwn) {
  Measured kernel;
  kernel.code.shared(2, 1);
  kernel.judged(Busy{.l1 = 0.9});
  EXPECT_THAT(kernel.summary(), HasSubstr("up to 50% of kernel time"));
  EXPECT_LT(kernel.top().likely_gain.value(), kernel.top().time_at_stake);
}

TEST(Weighing, BlocksThatEndFasterThanTheyStartAreTheCause) {
  Measured tiny({.grid = {400, 400, 1}, .block = {4, 4, 1}});
  tiny.code.load(8, 2);
  EXPECT_EQ(tiny.judged(Busy{.further = {{format::kCounterAchievedOccupancy, 0.1}}}),
            "warning partial-warps; note uncoalesced-global");
}

TEST(InlinedLines, AreJudgedAtEachCall) {
  Measured kernel;
  kernel.calls = {{.line = 9}, {.line = 5, .inlined_at = 1}, {.line = 6}};
  for (int clean = 0; clean < 8; ++clean) {
    kernel.code.line(2).load(4, 4);
    kernel.last().inlined_at = 3;
  }
  kernel.code.load(32, 4);
  kernel.last().inlined_at = 2;
  EXPECT_EQ(kernel.judged(), "warning uncoalesced-global");
  const auto finding = nlohmann::json::parse(kernel.written_by(write_json_report))["findings"][0];
  EXPECT_EQ(finding["ratio"], 8);
  EXPECT_EQ(finding["line"], 2);
  EXPECT_EQ(finding["inlined_at"][0]["line"], 5);
  EXPECT_EQ(finding["inlined_at"][1]["line"], 9);
}

TEST(InlinedLines, GoToTheCallThatGivesTheAddressAndTakesTheValue) {
  Measured kernel;
  kernel.calls = {{.line = 5}, {.line = 6}};
  kernel.code.line(2).plain(1);
  kernel.last().inlined_at = 2;
  kernel.code.line(6).plain(1).line(2).load(4, 4).load(32, 4).line(5).plain(1).line(6).plain(1);
  kernel.code.records[3].inlined_at = kernel.code.records[4].inlined_at = 1;
  kernel.app.write(
      format::Disassembly{0,
                          "mine",
                          {0, 16, 32, 48, 64, 80, 96},
                          {"S2R R0, SR_TID.X", "LDC R2, c[0x0][0x218]", "LEA R4, R0, R2, 0x5",
                           "LDG.E R6, desc[UR4][R8.64]", "LDG.E R4, desc[UR4][R4.64]",
                           "FADD R6, RZ, R6", "FADD R7, R6, R4"}});
  kernel.judged();
  EXPECT_EQ(kernel.top().ratio, 8);
  EXPECT_EQ(kernel.top().inlined_at.at(0).line, 6);
}

TEST(InlinedLines, ManyBadCallsAreOneWarning) {
  Measured kernel;
  for (std::uint32_t call = 1; call <= 40; ++call) {
    kernel.calls.push_back({.line = 10 + call});
    kernel.code.line(2).load(32, 4);
    kernel.last().inlined_at = call;
  }
  EXPECT_EQ(kernel.judged(), "warning uncoalesced-global");
}

TEST(AtomicContention, IsOneAddressAndNotOneBank) {
  const auto found = [](int stride) {
    Measured kernel;
    kernel.code.shared(32, 1);
    kernel.last().traits.kind = kAtomic;
    kernel.lanes(AccessKind::kSharedAtomic, 4, [&](int lane) { return lane * stride; });
    return kernel.judged(Busy{.l1 = 0.9});
  };
  EXPECT_EQ(found(0), "warning atomic-contention");
  EXPECT_EQ(found(128), "warning bank-conflict");
}

TEST(AtomicContention, OfOneLaneInEachWarpTakesAHotSlice) {
  const auto found = [](double mean) {
    Measured kernel;
    kernel.code.atomic(1, 1);
    kernel.last().traits.kind = kAtomic;
    kernel.last().predicated_off = 31 * kWarps;
    return kernel.judged(Busy{
        .further = {{format::kCounterAtomicBusy, 0.7}, {format::kCounterMeanAtomicBusy, mean}}});
  };
  EXPECT_EQ(found(0.01), "warning atomic-contention");
  EXPECT_EQ(found(0.65), "");
}

TEST(AtomicContention, RetriesAreNoUnevenLoop) {
  Measured kernel;
  kernel.code.warps(32 * kWarps).shared(1, 1).plain(1, 16).shared(1, 1);
  kernel.last().traits.kind = kCompareAndSwap;
  kernel.last().thread_executed /= 2;
  kernel.code.branch(31 * kWarps, 16);
  EXPECT_EQ(kernel.judged(Busy{.l1 = 0.9}), "warning atomic-contention");
  EXPECT_EQ(kernel.top().ratio, 16);
}

TEST(ConstantDivergence, GoesByTheAddressesInAWarp) {
  const auto found = [](double addresses) {
    Measured kernel;
    kernel.code.warps(100 * kWarps).plain(1);
    kernel.last().traits.kind = kIndexedConstant;
    return kernel.judged(
        Busy{.further = {{format::kCounterConstantBusy, 0.95},
                         {format::kCounterConstantRequests, addresses * 100 * kWarps}}});
  };
  EXPECT_EQ(found(32), "warning constant-divergence");
  EXPECT_EQ(found(1), "");
}

TEST(LowReuse, TakesASaturatedPathAndProductsToShareItsLoads) {
  const auto found = [](double l1, format::InstructionKind use) {
    Measured kernel;
    kernel.code.warps(100 * kWarps).shared(1, 1).plain(1);
    kernel.last().traits.kind = use;
    return kernel.judged(Busy{.l1 = l1});
  };
  EXPECT_EQ(found(0.9, kMultiplyAdd), "warning low-reuse");
  EXPECT_EQ(found(0.5, kMultiplyAdd), "");
  EXPECT_EQ(found(0.9, kOther), "");
}

TEST(TextureLoads, AreJudgedByTheWidthOfWhatTheyReturn) {
  const auto found = [](std::uint8_t bytes) {
    Measured kernel;
    kernel.code.plain(1);
    kernel.last().traits.kind = kTextureLoad;
    kernel.last().flags = format::width_as_flags(bytes);
    return kernel.judged(
        Busy{.dram = 0.9, .further = {{format::kCounterTextureSectors, 16.0 * kWarps}}});
  };
  EXPECT_EQ(found(4), "warning uncoalesced-global");
  EXPECT_EQ(found(16), "");
}

TEST(PredicatedLines, AreDivergentOnlyIfTheWorkingWarpsAreSparse) {
  // A tree of 256 values has 255 additions: in 47 runs of a warp if interleaved, and else in 12.
  const auto found = [](std::uint64_t working_warps) {
    Measured kernel;
    kernel.code.warps(8 * kWarps).line(2).plain(18).line(3).shared(1, 1);
    kernel.last().flags = format::width_as_flags(4);
    kernel.last().wavefronts = kernel.last().ideal_wavefronts = working_warps * kWarps / 8;
    kernel.last().predicated_off = kernel.last().thread_executed - 255 * kWarps / 8;
    return kernel.judged(Busy{.issue = 0.8}, "\nif (tid % (2 * d) == 0)\ns[tid] += s[tid + d];");
  };
  EXPECT_EQ(found(47), "warning divergent-branch");
  EXPECT_EQ(found(12), "");
}

TEST(BulkCopies, OneForEachLaneIsAFaultAndALoopOfOneLaneIsNot) {
  const auto found = [](double lanes) {
    Measured kernel;
    kernel.code.warps(32 * kWarps).plain(6, lanes);
    kernel.last().traits.kind = kBulkCopy;
    return kernel.judged(Busy{});
  };
  EXPECT_EQ(found(32), "warning serial-bulk-copies");
  EXPECT_EQ(found(1), "");
}

TEST(StallAdvice, KnowsAnMbarrierAndBusyTensorCores) {
  const auto report = [](const char* reason, double tensor) {
    Measured kernel;
    kernel.code.plain(1);
    kernel.last().traits.kind = kMbarrier;
    kernel.waits("selected", 10);
    kernel.code.plain(2);
    kernel.waits(reason, 900);
    kernel.judged(Busy{.tensor = tensor});
    return kernel.written_by(write_text_report);
  };
  EXPECT_THAT(report("long_scoreboard", 0), HasSubstr("These waits are at an mbarrier"));
  EXPECT_THAT(report("barrier", 0.83), HasSubstr("tensor cores 83% busy, these waits cost little"));
}

TEST(TooFewBlocks, ByAnyMarginWhereThreadsLoopAndNoUnitIsBusy) {
  const auto found = [](std::uint32_t blocks, std::uint64_t trips) {
    Measured kernel({.grid = {blocks, 1, 1}});
    kernel.code.warps(trips * kWarps).load(4, 4);
    return kernel.judged(Busy{});
  };
  EXPECT_EQ(found(400, 10), "warning too-few-blocks");  // half of the 800 that fit
  EXPECT_EQ(found(400, 1), "");
  EXPECT_EQ(found(800, 10), "");
}

}  // namespace
}  // namespace gprof::testing::kernel_fixes_test
