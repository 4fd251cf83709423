// Address patterns and block lanes, on generated warps and blocks and on real recordings.
#include <gmock/gmock.h>

#include "analyzer/analysis.h"
#include "analyzer/job/job.h"
#include "analyzer/stats/addresses/access_map.h"
#include "analyzer/stats/addresses/block_lanes.h"
#include "analyzer/stats/addresses/pattern_wording.h"
#include "tests/analyzer/generated_trace.h"

namespace gprof::analyzer::addresses_test {
namespace {

using enum PatternKind;
using format::AccessKind;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

template <class Address>
WarpAccess warp(const Address& address, int actual, int ideal = 4,
                AccessKind kind = AccessKind::kGlobalLoad, int bytes = 4) {
  WarpAccess access{.active = ~0U,
                    .bytes = static_cast<std::uint8_t>(bytes),
                    .kind = kind,
                    .actual = static_cast<std::uint8_t>(actual),
                    .ideal = static_cast<std::uint8_t>(ideal)};
  for (int lane = 0; lane < 32; ++lane) access.addresses[lane] = (1 << 20) + address(lane);
  return access;
}

auto every(int bytes, int from = 0) {
  return [=](int lane) { return from + lane * bytes; };
}

using Named = std::pair<PatternKind, std::optional<std::int64_t>>;
Named named(const WarpAccess& access, std::string_view line = "", std::uint32_t width = 256) {
  const Pattern pattern = pattern_of(access, width, line);
  return {pattern.kind, pattern.stride_bytes};
}

TEST(AddressPattern, EachKindIsNamedWithItsStride) {
  EXPECT_EQ(named(warp(every(4), 4)), Named(kContiguous, 4));
  EXPECT_EQ(named(warp(every(-4, 124), 4)), Named(kContiguous, -4));
  EXPECT_EQ(named(warp(every(4, 4), 5)), Named(kMisaligned, 4));
  EXPECT_EQ(named(warp(every(0), 1, 1)), Named(kBroadcast, 0));
  EXPECT_EQ(named(warp(every(32), 32), "a[i * 8 + threadIdx.x]"), Named(kStride, 32));
  EXPECT_EQ(named(warp(every(32), 32), "particles[i].mass"), Named(kStructField, 32));
  EXPECT_EQ(named(warp(every(4096), 32), "a[i * n + j]"), Named(kColumn, 4096));
  const auto scattered = [](int lane) { return lane * lane * 36; };
  EXPECT_EQ(named(warp(scattered, 32)), Named(kScattered, std::nullopt));
}

TEST(AddressPattern, IdleLanesAWrappedIndexAndNarrowBlocksKeepTheStride) {
  WarpAccess even = warp(every(64), 16, 2);
  even.active = 0x55555555;
  EXPECT_EQ(named(even), Named(kStride, 64));
  EXPECT_EQ(named(warp([](int lane) { return (lane + 20) % 32 * 64; }, 32)), Named(kStride, 64));
  const WarpAccess tile = warp([](int lane) { return lane % 2 * 4096 + lane / 2 * 4; }, 4);
  EXPECT_EQ(named(tile, "", 2), Named(kColumn, 4096));
  even.active = 0b101;
  EXPECT_EQ(named(even).second, std::nullopt) << "two lanes always have some distance";
}

TEST(AddressPattern, TheMapsHoldEveryByteAndEveryTurn) {
  const std::vector<SectorUse> sectors = sector_map(warp(every(4, 4), 5));
  ASSERT_EQ(sectors.size(), 5U);
  EXPECT_EQ(sectors.front().used_bytes, 0xfffffff0);
  EXPECT_EQ(std::tuple(sectors.back().offset, sectors.back().used_bytes, sectors.back().lanes),
            std::tuple(128, 0xfU, 1U << 31));

  const std::vector<Wavefront> two_way = bank_map(warp(every(8), 2, 1, AccessKind::kSharedLoad));
  ASSERT_EQ(two_way.size(), 2U);
  EXPECT_EQ(std::tuple(two_way[0].lanes[2], two_way[1].lanes[2], two_way[1].lanes[3]),
            std::tuple(1U << 1, 1U << 17, 0U));
  EXPECT_TRUE(two_way[1].is_conflict);
  const auto wide = bank_map(warp(every(16), 4, 4, AccessKind::kSharedLoad, 16));
  EXPECT_EQ(wide.size(), 4U);
  EXPECT_EQ(std::ranges::count(wide, true, &Wavefront::is_conflict), 0);
  EXPECT_EQ(bank_map(warp(every(0), 32, 1, AccessKind::kSharedAtomic)).size(), 32U);
  // An increment, which the GPU does once for all lanes.
  EXPECT_EQ(bank_map(warp(every(0), 1, 1, AccessKind::kSharedAtomic)).size(), 1U);
}

// Ten instructions, at the start of line `number`.
BasicBlock block(std::uint32_t number, std::uint64_t executed, double lanes,
                 std::optional<std::uint32_t> may_jump_to = std::nullopt) {
  return {.offset = number * 160,
          .instructions = 10,
          .target = may_jump_to.value_or(0) * 160,
          .line = number + 1,
          .flags = (may_jump_to ? BasicBlock::kMayJump : 0) | BasicBlock::kSeveralWarpsSplit,
          .executed = executed,
          .thread_executed = static_cast<std::uint64_t>(lanes * static_cast<double>(executed))};
}

TEST(BlockLanes, AnEvenLoopUnderADivergentBranchBlamesTheBranch) {
  const std::vector blocks = {block(0, 100, 32, 3), block(1, 100, 16), block(2, 800, 16, 2),
                              block(3, 100, 32)};
  const std::vector<NarrowCode> found = find_narrow_code(blocks);
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(std::tuple(found[0].branch, found[0].is_loop, found[0].executed),
            std::tuple(blocks.data(), false, 9000));
  EXPECT_EQ(estimate_instructions(blocks)->executed, 11000);
}

TEST(BlockLanes, AnUnevenLoopBehindABoundsCheckBlamesTheLoop) {
  const std::vector blocks = {block(0, 100, 32, 3), block(1, 100, 31), block(2, 800, 5, 2)};
  const std::vector<NarrowCode> found = find_narrow_code(blocks);
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(std::pair(found[0].branch, found[0].is_loop), std::pair(&blocks[2], true));
}

TEST(BlockLanes, OneSplitWarpAndSmallBlocksAreNoFault) {
  std::vector blocks = {block(0, 8, 32, 2), block(1, 1, 5)};
  blocks[1].flags = 0;
  EXPECT_THAT(find_narrow_code(blocks), IsEmpty());
  EXPECT_THAT(find_narrow_code({block(0, 100, 16, 2), block(1, 100, 4)}), IsEmpty());
}

TEST(BlockLanes, ALoopWithNothingToSeeIsSaidToBeUnknown) {
  std::vector blocks = {block(0, 100, 32), block(1, 0, 0, 1), block(2, 100, 32)};
  EXPECT_TRUE(estimate_instructions(blocks)->has_unseen_loop);
  blocks[1].flags |= BasicBlock::kWatched;
  EXPECT_FALSE(estimate_instructions(blocks)->has_unseen_loop) << "it never ran";
}

TEST(AddressJoin, KernelsOfSeveralModulesWithOneNameAndShapeGetNoAddresses) {
  const auto skips_with = [](std::uint64_t second_module) {
    testing::GeneratedTrace trace;
    testing::GeneratedProcess& traced = trace.process();
    traced.launch(traced.shape("k"), 1, 100);
    testing::GeneratedProcess& watched = trace.process({.pid = 42, .untimed = true});
    const format::LaunchKey key = testing::key_of(watched.shape("k"));
    for (const std::uint64_t module : {std::uint64_t{1}, second_module}) {
      watched.write(format::SourceMeasurement{
          .key = key, .method = format::kMethodAddresses, .module = module});
    }
    return std::ranges::count(trace.load().trace.skips, "several-modules", &format::Skip::code);
  };
  EXPECT_EQ(skips_with(1), 0);
  EXPECT_GT(skips_with(1 + (1ULL << 32)), 0);
}

TEST(AddressRecordings, TheJoinedTourHasTrueTimesAndSpecificAdvice) {
  const Trace trace = load_whole_job(GPROF_RECORDINGS_DIR "/addresses/tour_joined.gprof").trace;
  const Analysis analysis = analyze(trace);
  EXPECT_TRUE(trace.complete());
  EXPECT_EQ(trace.processes.size(), 1U);
  std::map<std::string_view, std::string> words;
  for (const Finding& finding : analysis.findings) {
    if (finding.scope != Scope::kLine) continue;
    EXPECT_GT(finding.time_at_stake, 0);
    words[finding.rule] = finding.message + finding.advice;
  }
  EXPECT_EQ(words.size(), 2U);
  EXPECT_THAT(words["uncoalesced-global"], HasSubstr("one field of a struct of 32 bytes"));
  EXPECT_THAT(words["bank-conflict"],
              AllOf(HasSubstr("all 32 lanes hit bank"), HasSubstr("from 32 to 33")));
  for (const KernelStats& kernel : analysis.kernels) {
    EXPECT_EQ(std::pair(kernel.timing.launches, kernel.timing.timed_launches), std::pair(1UL, 1UL));
    EXPECT_EQ(kernel.main_shape().instructions(), std::nullopt);
  }
}

TEST(AddressRecordings, AStrideThatChangesGetsNoAdviceToPad) {
  const Trace trace =
      load_whole_job(GPROF_RECORDINGS_DIR "/addresses/reduction-conflicting.gprof").trace;
  const Finding worst = analyze(trace).findings.at(0);
  EXPECT_THAT(worst.message, HasSubstr("other strides"));
  EXPECT_THAT(worst.advice, Not(HasSubstr("Pad")));
}

TEST(AddressRecordings, TheKnownAnswersAreExact) {
  constexpr std::uint64_t kWarps = 32'768;
  const Trace trace = load_whole_job(GPROF_RECORDINGS_DIR "/addresses/known_answers.gprof").trace;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> each_warp;
  for (const KernelStats& kernel : analyze(trace).kernels) {
    const SourceCounts& counts = kernel.main_shape().source.value();
    Traffic traffic = counts.traffic(Access::kLoad);
    traffic.add(counts.traffic(Access::kShared));
    EXPECT_EQ(traffic.actual % kWarps + traffic.ideal % kWarps, 0U);
    each_warp.emplace_back(traffic.actual / kWarps, traffic.ideal / kWarps);
  }
  using P = std::pair<std::uint64_t, std::uint64_t>;
  // The shared ones store once and load once.
  EXPECT_THAT(each_warp, ElementsAre(P(4, 4), P(5, 4), P(32, 4), P(1, 1), P(16, 16), P(64, 2),
                                     P(2, 2), P(8, 8), P(0, 0)));
}

}  // namespace
}  // namespace gprof::analyzer::addresses_test
