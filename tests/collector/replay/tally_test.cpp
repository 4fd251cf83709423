// From what the patches count to the trace's records, on tallies that are filled by hand.
#include <gmock/gmock.h>

#include <set>

#include "collector/replay/block_choice.h"
#include "collector/replay/tally_reader.h"

namespace gprof::replay {
namespace {

class Tallies : public ::testing::Test {
 protected:
  static constexpr std::uint64_t kCode = 0x7f00'0000'1000;
  static constexpr std::uint64_t kWarps = 10;

  Tallies() { count(Hook::kEntry, 0, {kWarps, 32 * kWarps}); }

  // Returns the site.
  std::uint32_t count(Hook hook, std::uint32_t offset, Tally::Counts counts) {
    tally.sums->keys[sites] =
        static_cast<Tally::Count>(hook) << Tally::kHookShift | (kCode + offset);
    tally.sums->counts[sites][sites % Tally::kShards] = counts;
    return sites++;
  }

  [[nodiscard]] std::vector<cuda::FunctionCounts> read() const {
    return read_tally(tally, functions, kWarps).value();
  }

  [[nodiscard]] std::vector<std::uint64_t> column(
      std::uint64_t format::InstructionRecord::*field) const {
    const cuda::FunctionCounts kernel = read().at(0);
    std::vector<std::uint64_t> values;
    values.reserve(kernel.instructions.size());
    for (const auto& record : kernel.instructions) values.push_back(record.*field);
    return values;
  }

  HostTally tally{std::make_unique<Tally::Sums>()};
  std::vector<PatchedFunction> functions = {{"kernel", {kCode, 0x1000}},
                                            {"callee", {kCode + 0x1000, 0x100}}};
  std::uint32_t sites = 0;
};

using Record = format::InstructionRecord;
using ::testing::ElementsAre;

TEST_F(Tallies, AnAccessGoesToItsInstructionAndItsKindOfMemory) {
  const std::uint32_t load = count(Hook::kGlobalLoad, 16, {6, 192, 192, 24});
  tally.sums->counts[load][Tally::kShards - 1] = {4, 128, 128, 16};
  // One instruction on generic addresses.
  count(Hook::kGlobalStore, 32, {3, 96, 12, 12});
  count(Hook::kSharedStore, 32, {7, 224, 14, 7});
  count(Hook::kLocal, 0x1000 + 48, {5, 160});
  EXPECT_THAT(column(&Record::executed), ElementsAre(10, 10));
  EXPECT_THAT(column(&Record::global_loads), ElementsAre(10, 0));
  EXPECT_THAT(column(&Record::global_stores), ElementsAre(0, 3));
  EXPECT_THAT(column(&Record::sectors), ElementsAre(320, 12));
  EXPECT_THAT(column(&Record::ideal_sectors), ElementsAre(40, 12));
  EXPECT_THAT(column(&Record::wavefronts), ElementsAre(0, 14));
  const Record local = read().at(1).instructions.at(0);
  EXPECT_EQ(local.offset, 48);
  EXPECT_EQ(local.local_accesses, 5);
}

TEST_F(Tallies, AWarpThatIsSeenOnBothSidesOfABranchHasDiverged) {
  // Four warps split in halves, and six jump whole. Only the first and last blocks have probes.
  functions[0].blocks = {
      {{0, 32, true, true, 48}, 0x800, 0x810, 0x820}, {{32, 48}}, {{48, 64, true, false}, 0x830}};
  count(Hook::kProbe, 0x800, {10, 320});
  count(Hook::kProbe, 0x810, {10, 6 * 32 + 4 * 16});
  count(Hook::kProbe, 0x820, {4, 4 * 16});
  count(Hook::kProbe, 0x830, {10, 320});
  count(Hook::kGlobalLoad, 0, {2, 64, 8, 8});  // under a predicate
  EXPECT_THAT(column(&Record::executed), ElementsAre(10, 10, 4, 10));
  EXPECT_THAT(column(&Record::thread_executed), ElementsAre(320, 320, 64, 320));
  EXPECT_THAT(column(&Record::branches), ElementsAre(0, 10, 0, 0));
  EXPECT_THAT(column(&Record::divergent_branches), ElementsAre(0, 4, 0, 0));
  EXPECT_THAT(column(&Record::global_loads), ElementsAre(2, 0, 0, 0));
}

TEST_F(Tallies, TheExampleNearestToTheInstructionsWasteComesFirst) {
  const std::uint32_t site = count(Hook::kSharedLoad, 16, {10, 320, 70, 10});
  for (const std::uint16_t wavefronts : {1, 32, 8, 2}) {
    tally.examples.push_back({site, UINT32_MAX, 4, wavefronts, 1, {wavefronts}});
  }
  const cuda::FunctionCounts kernel = read().at(0);
  std::vector<std::uint64_t> first_lanes;
  for (const format::WarpAccessRecord& access : kernel.accesses) {
    EXPECT_EQ(access.kind, format::AccessKind::kSharedLoad);
    first_lanes.push_back(access.addresses[0]);
  }
  EXPECT_THAT(first_lanes, ElementsAre(8, 2, 32, 1));
}

TEST_F(Tallies, GiveNoCountsIfAWarpIsMissingOrCodeIsUnknown) {
  EXPECT_TRUE(read_tally(tally, functions, kWarps));
  EXPECT_FALSE(read_tally(tally, functions, kWarps + 1));
  count(Hook::kGlobalLoad, 0x1100, {1, 32, 4, 4});
  EXPECT_FALSE(read_tally(tally, functions, kWarps));
}

TEST(BlockChoice, CountsExactlyTheBlocksThatRun) {
  for (std::uint64_t all = 1; all < 300; ++all) {
    for (const std::uint64_t wanted : {0, 8, 64}) {
      const BlockChoice choice = choose_blocks(all, wanted);
      std::uint64_t running = 0;
      for (std::uint64_t block = choice.first; block < all; block += choice.stride) ++running;
      ASSERT_EQ(choice.count, running) << wanted << " of " << all;
      ASSERT_GE(running, wanted == 0 ? all : std::min(all, wanted / 4)) << wanted << " of " << all;
    }
  }
}

TEST(BlockChoice, SpreadsOverTheRowsAndColumnsOfASquareGrid) {
  constexpr std::uint64_t kSide = 128;
  const BlockChoice choice = choose_blocks(kSide * kSide, 64);
  std::set<std::uint64_t> rows;
  std::set<std::uint64_t> columns;
  for (std::uint64_t block = choice.first; block < kSide * kSide; block += choice.stride) {
    rows.insert(block / kSide);
    columns.insert(block % kSide);
  }
  EXPECT_EQ(rows.size(), 64);
  EXPECT_EQ(columns.size(), 64);
}

}  // namespace
}  // namespace gprof::replay
