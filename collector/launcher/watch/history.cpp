#include "collector/launcher/watch/history.h"

#include <algorithm>
#include <map>
#include <utility>

namespace gprof::launcher {
namespace {

using format::WindowSummary;

constexpr std::size_t kLatestKeptWhole = 4;
constexpr std::size_t kAskedKeptWhole = 2;
constexpr double kStepThatStandsOut = 1.1;  // over the median
// A report reads those of all ranks.
constexpr std::size_t kMostSummariesOfAJob = 16'384;
constexpr std::size_t kMostSummariesOfARank = 1024;
constexpr std::size_t kLeastSummariesOfARank = 32;

// A process's first window has its warm-up.
std::uint64_t step_of(const WindowSummary& summary) {
  return summary.number > 0 ? summary.step_ns : 0;
}

std::uint64_t usual_step(const std::vector<WindowSummary>& summaries) {
  std::vector<std::uint64_t> steps;
  for (const WindowSummary& summary : summaries) {
    if (step_of(summary) != 0) steps.push_back(summary.step_ns);
  }
  if (steps.empty()) return 0;
  const auto middle = steps.begin() + (std::ssize(steps) - 1) / 2;
  std::nth_element(steps.begin(), middle, steps.end());
  return *middle;
}

}  // namespace

std::set<format::PartId> windows_to_keep(const std::vector<WindowSummary>& summaries,
                                         const std::set<format::PartId>& still_whole,
                                         const std::set<format::PartId>& running) {
  std::set<format::PartId> kept;
  const auto keep = [&](const format::WindowsOfAMoment& moment) {
    for (const WindowSummary* one : moment) kept.insert(one->part());
  };
  std::set<format::PartId> have_one;
  std::map<format::PartId, std::uint32_t> least_later_call;
  format::WindowsOfAMoment whole;
  for (auto one = summaries.rbegin(); one != summaries.rend(); ++one) {
    if (!still_whole.contains(one->part())) continue;
    // Calls are ordered by their ids, which start anew after 2^32. A window from before that goes.
    std::uint32_t& least = least_later_call.try_emplace(one->process, UINT32_MAX).first->second;
    if (one->correlation > least) least = 0;
    if (least == 0) continue;
    if (one->correlation != 0) least = one->correlation;
    whole.push_back(&*one);
    if (running.contains(one->process) && have_one.insert(one->process).second)
      kept.insert(one->part());
  }
  std::vector<format::WindowsOfAMoment> moments = format::by_moment(std::move(whole));
  std::ranges::reverse(moments);
  const format::WindowsOfAMoment* slowest = nullptr;
  auto slowest_step =
      static_cast<std::uint64_t>(kStepThatStandsOut * static_cast<double>(usual_step(summaries)));
  std::size_t latest = 0;
  std::size_t asked = 0;
  for (const format::WindowsOfAMoment& moment : moments) {
    const bool was_asked = std::ranges::any_of(moment, &WindowSummary::asked);
    const bool is_latest = latest++ < kLatestKeptWhole;
    if ((was_asked && asked++ < kAskedKeptWhole) || is_latest) keep(moment);
    for (const WindowSummary* one : moment) {
      if (step_of(*one) <= slowest_step) continue;
      slowest_step = one->step_ns;
      slowest = &moment;
    }
  }
  if (slowest != nullptr) keep(*slowest);
  return kept;
}

void thin_out(std::vector<WindowSummary>& summaries, std::size_t most, std::uint64_t period_ns,
              const std::set<format::PartId>& spared) {
  const auto may_go = [&](const WindowSummary& one) { return !spared.contains(one.part()); };
  for (std::uint64_t stride = 2; stride != 0; stride *= 2) {
    if (std::cmp_less_equal(std::ranges::count_if(summaries, may_go), most)) return;
    std::erase_if(summaries, [&](const WindowSummary& one) {
      return may_go(one) && (one.start + period_ns / 2) / period_ns % stride != 0;
    });
  }
}

History::History(const inject::Settings& settings, int ranks)
    : settings_(settings),
      most_(std::clamp(kMostSummariesOfAJob / std::max(ranks, 1), kLeastSummariesOfARank,
                       kMostSummariesOfARank)) {}

format::PartWriter History::new_part() const {
  return {settings_.trace, settings_.run, format::PartRole::kSamples, format::random_id(),
          settings_.rank_folder};
}

void History::add(const WindowSummary& summary) {
  if (!part_) part_ = new_part();
  part_->write(summary);
  summaries_.push_back(summary);
}

// A reader may meet both parts, and takes each summary once.
void History::keep_within_bound(const std::set<format::PartId>& whole) {
  if (summaries_.size() <= most_ + whole.size()) return;
  thin_out(summaries_, most_ * 3 / 4, settings_.window_period_ns, whole);
  format::PartWriter thinned = new_part();
  for (const WindowSummary& summary : summaries_) thinned.write(summary);
  part_->remove();
  part_ = std::move(thinned);
}

void History::finish() {
  if (part_) part_->finish();
  part_.reset();
}

}  // namespace gprof::launcher
