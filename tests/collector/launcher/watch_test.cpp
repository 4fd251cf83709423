// When windows open, and which are kept.
#include <gmock/gmock.h>

#include "collector/inject/window_schedule.h"
#include "collector/launcher/watch/history.h"

namespace gprof::launcher {
namespace {

using ::testing::ElementsAre;

constexpr std::uint64_t kWatchSecond = 1'000'000'000;
constexpr std::uint64_t kWatchPeriod = 128 * kWatchSecond;
constexpr std::uint64_t kWatchOrigin = 14'000'000 * kWatchPeriod;

// In seconds after kWatchOrigin.
std::vector<std::uint64_t> window_starts(std::uint64_t run_start, std::uint64_t length, int count) {
  const inject::Settings settings{.window_period_ns = kWatchPeriod,
                                  .window_ns = length * kWatchSecond,
                                  .run_start = kWatchOrigin + run_start * kWatchSecond};
  const inject::WindowSchedule schedule(settings);
  std::vector<std::uint64_t> starts;
  for (std::uint64_t time = settings.run_start; count-- > 0; time = schedule.from(time).end)
    starts.push_back((schedule.from(time).start - kWatchOrigin) / kWatchSecond);
  return starts;
}

TEST(WindowSchedule, AYoungRunHasWindowsMoreOften) {
  EXPECT_THAT(window_starts(1, 2, 6), ElementsAre(16, 32, 64, 128, 256, 384));
}

TEST(WindowSchedule, RanksThatStartApartShareTheirWindows) {
  EXPECT_EQ(window_starts(1, 2, 6), window_starts(9, 2, 6));
}

TEST(WindowSchedule, LongWindowsTakeAtMostHalfTheTime) {
  EXPECT_THAT(window_starts(1, 30, 4), ElementsAre(64, 128, 256, 384));
}

std::vector<format::WindowSummary> windows_of(format::PartId process, std::uint64_t count) {
  std::vector<format::WindowSummary> summaries;
  for (std::uint64_t number = 0; number < count; ++number) {
    summaries.push_back({.process = process,
                         .number = number,
                         .start = kWatchOrigin + number * kWatchPeriod + process,
                         .recorded_ns = kWatchSecond,
                         .step_ns = 1000});
  }
  return summaries;
}

std::vector<std::uint64_t> numbers_kept(const std::vector<format::WindowSummary>& summaries) {
  std::set<format::PartId> all;
  for (const format::WindowSummary& summary : summaries) all.insert(summary.part());
  const std::set<format::PartId> kept = windows_to_keep(summaries, all, {1000});
  std::vector<std::uint64_t> numbers;
  for (const format::WindowSummary& summary : summaries) {
    if (kept.contains(summary.part())) numbers.push_back(summary.number);
  }
  return numbers;
}

TEST(KeptWindows, AreTheLatestTheSlowestAndThoseLastAskedFor) {
  std::vector<format::WindowSummary> summaries = windows_of(1000, 20);
  summaries[0].step_ns = 9000;
  summaries[8].step_ns = 1090;
  EXPECT_THAT(numbers_kept(summaries), ElementsAre(16, 17, 18, 19));
  summaries[5].step_ns = 1500;
  summaries[9].step_ns = 1200;
  for (const int asked : {2, 3, 11}) summaries[asked].asked = true;
  EXPECT_THAT(numbers_kept(summaries), ElementsAre(3, 5, 11, 16, 17, 18, 19));
}

TEST(KeptWindows, OfSeveralProcessesCountAsOne) {
  std::vector<format::WindowSummary> summaries = windows_of(1000, 6);
  for (const format::WindowSummary& other : windows_of(2000, 6)) summaries.push_back(other);
  EXPECT_THAT(numbers_kept(summaries), ElementsAre(2, 3, 4, 5, 2, 3, 4, 5));
}

TEST(KeptWindows, ARunningProcessKeepsItsLatestAmongBriefOnes) {
  std::vector<format::WindowSummary> summaries = windows_of(1000, 3);
  for (format::WindowSummary later : windows_of(2000, 6)) {
    later.start += 10 * kWatchPeriod;
    later.number += 10;
    summaries.push_back(later);
  }
  EXPECT_THAT(numbers_kept(summaries), ElementsAre(2, 12, 13, 14, 15));
}

TEST(KeptWindows, NoneIsFromBeforeTheCallsIdsStartedAnew) {
  std::vector<format::WindowSummary> summaries = windows_of(1000, 6);
  for (format::WindowSummary& one : summaries)
    one.correlation = static_cast<std::uint32_t>(one.number * 1'200'000'000 + 1);
  EXPECT_THAT(numbers_kept(summaries), ElementsAre(4, 5));
}

TEST(KeptWindows, SummariesAreThinnedEvenlyAndAlikeOnAllRanks) {
  for (const format::PartId process : {1000, 3'000'000}) {
    std::vector<format::WindowSummary> summaries = windows_of(process, 30);
    thin_out(summaries, 5, kWatchPeriod, {summaries[13].part(), summaries[29].part()});
    std::vector<std::uint64_t> numbers(summaries.size());
    std::ranges::transform(summaries, numbers.begin(), &format::WindowSummary::number);
    EXPECT_THAT(numbers, ElementsAre(0, 8, 13, 16, 24, 29));
  }
}

}  // namespace
}  // namespace gprof::launcher
