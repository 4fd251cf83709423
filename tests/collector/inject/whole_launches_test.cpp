#include "collector/inject/trace/graphs/whole_launches.h"

#include <gmock/gmock.h>

#include "collector/inject/trace/graphs/sample_book.h"

namespace gprof::inject {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Times = std::pair<std::uint64_t, std::uint64_t>;

constexpr std::uint32_t kTimedCall = 7;

GraphSample::Node node_at(Times times) {
  return GraphSample::Kernel{{times.first, times.second, kTimedCall}};
}

GraphSample sample_of(const std::vector<Times>& spans) {
  std::vector<GraphSample::Node> nodes(spans.size());
  std::ranges::transform(spans, nodes.begin(), node_at);
  return GraphSample(std::move(nodes));
}

std::vector<Times> spread(const GraphSample& sample, std::uint64_t start, std::uint64_t end) {
  std::vector<Times> spans;
  for (const GraphSample::Node& node : sample.nodes_of(9, start, end)) {
    const auto& kernel = std::get<GraphSample::Kernel>(node);
    EXPECT_EQ(kernel.correlation, 9);
    EXPECT_EQ(kernel.flags, end != 0 ? kernel.kEstimated : 0);
    spans.emplace_back(kernel.start, kernel.end);
  }
  return spans;
}

// 600 of work, with gaps of 20 and one of 5,000.
const GraphSample kChain = sample_of({{100, 200}, {220, 420}, {440, 540}, {5540, 5740}});

TEST(GraphSample, KeepsDurationsWhereGapsCanGiveWay) {
  EXPECT_THAT(spread(kChain, 1000, 1630), ElementsAre(Times(1000, 1100), Times(1110, 1310),
                                                      Times(1320, 1420), Times(1430, 1630)));
}

TEST(GraphSample, ScalesDurationsBeyondThat) {
  EXPECT_THAT(spread(kChain, 1000, 1300), ElementsAre(Times(1000, 1050), Times(1050, 1150),
                                                      Times(1150, 1200), Times(1200, 1300)));
  EXPECT_THAT(spread(kChain, 1000, 2260), ElementsAre(Times(1000, 1200), Times(1220, 1620),
                                                      Times(1640, 1840), Times(1860, 2260)));
}

TEST(GraphSample, KeepsOverlapsAndTheOrderOfRecords) {
  const GraphSample forked = sample_of({{150, 250}, {100, 300}, {340, 400}});
  EXPECT_THAT(spread(forked, 1000, 1270),
              ElementsAre(Times(1050, 1150), Times(1000, 1200), Times(1210, 1270)));
}

TEST(GraphSample, GivesNoTimesForALaunchThatHasNone) {
  EXPECT_THAT(spread(kChain, 1000, 0), ::testing::Each(Times(0, 0)));
}

TEST(SampleBook, NeedsEveryNodeWithItsTimes) {
  SampleBook book;
  const auto take = [&](const std::vector<Times>& spans) {
    book.await(kTimedCall);
    for (const Times& times : spans) book.note(node_at(times));
    return book.take(kTimedCall, 2);
  };
  EXPECT_EQ(take({{10, 20}}), nullptr);
  EXPECT_EQ(take({{10, 20}, {0, 0}}), nullptr);
  EXPECT_EQ(take({{10, 20}, {25, 30}})->busy_ns(), 15);
  EXPECT_FALSE(book.awaits_any());
}

// The times are in microseconds. Each call is from 1,000 to 1,010, and the sample takes 500.
class WholeLaunch : public ::testing::Test {
 protected:
  using Timer = WholeLaunches::Timer;
  static constexpr std::uint32_t kCall = 9;
  static constexpr std::uint64_t kUs = 1000;

  void call(Timer timer, bool has_sample = true, std::uint64_t end = 1010) {
    launches.expect(kCall, 1, timer, has_sample ? pattern : WholeLaunches::Pattern{}, 1000 * kUs);
    launches.call_ended(kCall, true, end * kUs);
    launches.marked(kCall, (end + 20) * kUs);
  }
  bool record(std::uint64_t start, std::uint64_t end) {
    return launches.add_record({kCall, start * kUs, end * kUs});
  }
  bool marker(std::uint64_t start) {
    return launches.add_marker({kCall, start * kUs, start == 0 ? 0 : (start + 1) * kUs});
  }
  Times ended() {
    last = launches.take_ended().at(0);
    return {last.start / kUs, last.end / kUs};
  }
  bool fits(std::uint64_t duration) {
    call(Timer::kRecord);
    record(2000, 2000 + duration);
    EXPECT_EQ(ended(), Times(2000, 2000 + duration));
    return last.fits_sample;
  }

  WholeLaunches launches;
  WholeLaunches::Launch last;
  const WholeLaunches::Pattern pattern{
      std::make_shared<GraphSample>(sample_of({{100 * kUs, 600 * kUs}})),
      std::make_shared<std::atomic<std::uint64_t>>(), 250 * kUs};
};

TEST_F(WholeLaunch, FitsItsSampleUntilTheMisfitsExceedTheirAllowance) {
  EXPECT_TRUE(fits(700));
  EXPECT_FALSE(fits(400));
  EXPECT_EQ(*pattern.misfits_ns, (200 + 100) * kUs);
  EXPECT_FALSE(fits(600));
  EXPECT_TRUE(fits(550));
  EXPECT_TRUE(fits(450));
}

TEST_F(WholeLaunch, IsNotChargedWithATimeInWhichTheHostWasHeldUp) {
  call(Timer::kRecord, true, 8800);
  record(1005, 9000);
  EXPECT_EQ(ended(), Times(8500, 9000));
  EXPECT_TRUE(last.fits_sample);
}

TEST_F(WholeLaunch, ThatIsUntracedLastsUntilItsMarker) {
  call(Timer::kMarkerAfter);
  EXPECT_TRUE(launches.awaits_marker(kCall));
  EXPECT_FALSE(record(1010, 1500));
  EXPECT_TRUE(marker(9000));
  EXPECT_EQ(ended(), Times(1030, 9000));
  EXPECT_FALSE(last.fits_sample);
}

TEST_F(WholeLaunch, BetweenMarkersStartsWhenItsStreamIsFreeAndItsCallHasEnded) {
  for (const auto& [before, start] : {Times(1002, 1010), Times(4999, 5000)}) {
    call(Timer::kMarkersAround, false);
    EXPECT_TRUE(marker(before) && marker(9000));
    EXPECT_EQ(ended(), Times(start, 9000));
    EXPECT_FALSE(last.may_be_briefer);
  }
}

TEST_F(WholeLaunch, BetweenMarkersHasItsRecordsTimesOnlyIfThoseCanBeTrusted) {
  const auto timed = [&](Timer timer, std::uint64_t end) {
    call(timer, false);
    EXPECT_TRUE(marker(1002) && record(1018, end) && marker(9000));
    return ended();
  };
  EXPECT_EQ(timed(Timer::kRecordOrMarkers, 8995), Times(1018, 8995));
  EXPECT_EQ(timed(Timer::kRecordOrMarkers, 0), Times(1010, 9000));
  EXPECT_EQ(timed(Timer::kMarkersAround, 8995), Times(1010, 9000));
}

TEST_F(WholeLaunch, MayBeBrieferThanItsMarkerShows) {
  call(Timer::kMarkersAround, false);
  EXPECT_TRUE(marker(1002) && marker(1035));
  EXPECT_EQ(ended(), Times(1010, 1035));
  EXPECT_TRUE(last.may_be_briefer);
}

TEST_F(WholeLaunch, HasNoTimesWhereAMarkerHasNone) {
  for (const auto& [before, after] : {Times(0, 9000), Times(1002, 0)}) {
    call(Timer::kMarkersAround, false);
    EXPECT_TRUE(marker(before) && marker(after));
    EXPECT_EQ(ended(), Times(0, 0));
  }
}

TEST_F(WholeLaunch, ThatFailedIsNoneButKeepsItsMarkerOutOfTheTrace) {
  launches.expect(kCall, 1, Timer::kMarkersAround, {}, 1000 * kUs);
  launches.call_ended(kCall, false, 1010 * kUs);
  EXPECT_TRUE(marker(0) && marker(1002));
  EXPECT_THAT(launches.take_ended(), IsEmpty());
  EXPECT_FALSE(marker(1002));
}

}  // namespace
}  // namespace gprof::inject
