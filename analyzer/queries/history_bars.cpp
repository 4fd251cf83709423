#include "analyzer/queries/history_bars.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "analyzer/present/history_wording.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/stats/statistics.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kNamesInBars = 5;

using SharesByName = std::map<std::string, double>;

SharesByName shares_in(const WatchedWindow& window, bool of_lines) {
  SharesByName shares;
  const double whole =
      of_lines ? window.lines_time() : static_cast<double>(window.shown.recorded_ns);
  if (whole == 0) return shares;
  for (const format::WindowCost& cost : of_lines ? window.shown.lines : window.shown.kernels) {
    shares[of_lines ? place_in_words(place_of(cost)) : safe_text(cost.name)] +=
        (static_cast<double>(cost.gpu_ns) + static_cast<double>(cost.idle_ns)) / whole;
  }
  return shares;
}

// By the most that each has in a window, so that what made just one slow is among them. Those that
// all windows have come first, and so lie at the bottom.
std::vector<std::string> costliest_names(const std::vector<SharesByName>& shares,
                                         const std::vector<HistoryBars::Bar>& bars) {
  constexpr double kLeastHeight = 0.02;
  SharesByName most;
  SharesByName sums;
  for (std::size_t at = 0; at < shares.size(); ++at) {
    for (const auto& [name, share] : shares[at]) {
      most[name] = std::max(most[name], share * bars[at].height);
      sums[name] += share;
    }
  }
  std::vector<std::string> names;
  for (const auto& [name, height] : most) {
    if (height >= kLeastHeight) names.push_back(name);
  }
  std::ranges::stable_sort(names, std::greater(), [&](const auto& name) { return most[name]; });
  names.resize(std::min(names.size(), kNamesInBars));
  std::ranges::stable_sort(names, std::greater(), [&](const auto& name) { return sums[name]; });
  return names;
}

Time step_in(const WatchedWindow& window) {
  return window.has_steps() ? rounded_time(static_cast<double>(window.shown.step_ns)) : 0;
}

}  // namespace

HistoryBars history_bars(const History& history) {
  HistoryBars chart;
  const std::vector<WatchedWindow>& windows = history.windows;
  if (windows.empty()) return chart;
  Time top = 0;
  for (const WatchedWindow& window : windows) {
    if (!window.is_first || windows.size() == 1) top = std::max(top, step_in(window));
  }
  if (top > 0) chart.top = top;
  const bool of_lines =
      std::ranges::any_of(windows, [](const auto& one) { return !one.shown.lines.empty(); });
  const Time first = windows.front().span.start;
  std::vector<SharesByName> shares;
  for (const WatchedWindow& window : windows) {
    chart.bars.push_back(
        {share_of(std::max<Time>(window.span.start - first, 0), windows.back().span.start - first)
             .value_or(0),
         top == 0 ? 1 : std::min(*share_of(step_in(window), top), 1.0)});
    shares.push_back(shares_in(window, of_lines));
  }
  chart.names = costliest_names(shares, chart.bars);
  for (std::size_t at = 0; at < windows.size(); ++at) {
    HistoryBars::Bar& bar = chart.bars[at];
    // Work that overlaps adds up to more than the time that it took.
    double all = 0;
    for (const auto& [name, share] : shares[at]) all += share;
    for (const std::string& name : chart.names)
      bar.parts.push_back(bar.height * shares[at][name] / std::max(all, 1.0));
  }
  return chart;
}

std::vector<Index> bars_to_show(const HistoryBars& chart, std::size_t most) {
  std::map<std::size_t, Index> slowest;
  for (Index at = 0; at < chart.bars.size(); ++at) {
    const auto stretch =
        static_cast<std::size_t>(chart.bars[at].place * static_cast<double>(most - 1));
    Index& shown = slowest.try_emplace(stretch, at).first->second;
    if (chart.bars[at].height > chart.bars[shown].height) shown = at;
  }
  std::vector<Index> shown;
  shown.reserve(slowest.size());
  for (const auto& [stretch, at] : slowest) shown.push_back(at);
  return shown;
}

double bar_width(const HistoryBars& chart, const std::vector<Index>& shown) {
  constexpr double kWidestBar = 0.04;
  std::vector<double> gaps = {kWidestBar};
  for (std::size_t nth = 1; nth < shown.size(); ++nth)
    gaps.push_back(chart.bars[shown[nth]].place - chart.bars[shown[nth - 1]].place);
  std::ranges::sort(gaps);
  return std::min(gaps[gaps.size() / 4], kWidestBar);
}

std::string window_title(const WatchedWindow& window) {
  return fmt::format("Window at {}{}", format_age(window.span.start),
                     window.asked      ? ", asked for"
                     : window.is_first ? ", the first"
                                       : "");
}

std::vector<Detail> window_details(const WatchedWindow& window) {
  const format::WindowSummary& shown = window.shown;
  std::vector<Detail> details = {
      {"step", window.has_steps() ? format_duration(step_in(window)) : "none was found"},
      {"GPU busy", format_or(window.busy_share(), format_share)}};
  if (!shown.lines.empty()) details.push_back({"costliest line", top_line_of(window)});
  if (shown.sm_clock_mhz != 0)
    details.push_back({"SM clock", fmt::format("{} MHz", shown.sm_clock_mhz)});
  if (shown.power_mw != 0)
    details.push_back({"power", fmt::format("{:.0f} W", shown.power_mw / 1e3)});
  if (shown.memory_bytes != 0) details.push_back({"memory", format_bytes(shown.memory_bytes)});
  details.push_back({"kept", window.is_whole ? "whole" : "as this summary"});
  return details;
}

}  // namespace gprof::analyzer
