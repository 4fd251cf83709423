#include "collector/inject/trace/node_estimates.h"

#include <gmock/gmock.h>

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

class Estimates : public ::testing::Test {
 protected:
  std::shared_ptr<const GraphSample> take(const std::vector<Times>& spans, std::size_t nodes) {
    estimates.await_sample(kTimedCall);
    for (const Times& times : spans) estimates.note(node_at(times));
    return estimates.take_sample(kTimedCall, nodes);
  }
  std::vector<Times> ended_by(std::uint64_t time) {
    std::vector<Times> spans;
    for (const NodeEstimates::Launch& launch : estimates.take_ended(time))
      spans.emplace_back(launch.start, launch.end);
    return spans;
  }

  NodeEstimates estimates;
  const std::shared_ptr<const GraphSample> chain = std::make_shared<GraphSample>(kChain);
};

TEST_F(Estimates, NeedEveryNodeOfASampleWithItsTimes) {
  EXPECT_EQ(take({{10, 20}}, 2), nullptr);
  EXPECT_EQ(take({{10, 20}, {0, 0}}, 2), nullptr);
  EXPECT_EQ(take({{10, 20}, {25, 30}}, 2)->busy_ns(), 15);
  EXPECT_FALSE(estimates.awaits_samples());
}

TEST_F(Estimates, GiveAnUntracedLaunchTheLengthOfTheNext) {
  estimates.add_untraced(8, chain, 1000);
  estimates.expect_whole(9, chain);
  EXPECT_FALSE(estimates.whole_ended(10, 2000, 2630));
  EXPECT_TRUE(estimates.whole_ended(9, 2000, 2630));
  EXPECT_THAT(ended_by(0), ElementsAre(Times(1000, 1630), Times(2000, 2630)));
}

TEST_F(Estimates, DoNotTakeAnUntracedLaunchForAsSlowAsTheNext) {
  estimates.add_untraced(8, chain, 1000);
  estimates.expect_whole(9, chain);
  estimates.call_ended(9, 4900);
  estimates.whole_ended(9, 5000, 9000);
  EXPECT_THAT(ended_by(0), ElementsAre(Times(1000, 1660), Times(5000, 9000)));
}

TEST_F(Estimates, ChargeNoNodeWithATimeInWhichTheHostWasHeldUp) {
  estimates.expect_whole(9, chain);
  estimates.call_ended(9, 8800);
  estimates.whole_ended(9, 5000, 9000);
  EXPECT_THAT(ended_by(0), ElementsAre(Times(9000 - 660, 9000)));
}

TEST_F(Estimates, GiveNoEndToAnUntracedLaunchThatMayHang) {
  estimates.add_untraced(8, chain, 1000);
  EXPECT_THAT(ended_by(1500), IsEmpty());
  estimates.give_up();
  EXPECT_THAT(ended_by(1500), ElementsAre(Times(1000, 0)));
}

}  // namespace
}  // namespace gprof::inject
