// A watched job's windows as bars, each stacked by the lines that are costliest over all of them.
#pragma once

#include <string>
#include <vector>

#include "analyzer/analysis.h"
#include "analyzer/present/wording.h"

namespace gprof::analyzer {

struct HistoryBars {
  struct Bar {
    double place = 0;           // in time, from 0 for the first window to 1 for the last
    double height = 0;          // from 0 to 1, as are the parts, which are no more together
    std::vector<double> parts;  // one for each of `names`
  };

  // If no window has steps, each bar is a whole window, and there is no `top`.
  std::optional<Time> top;
  std::vector<std::string> names;  // of lines or, without stacks, of kernels; safe text
  std::vector<Bar> bars;           // one for each of History::windows
};

HistoryBars history_bars(const History& history);

// Of each of `most` equal stretches of time, one window: the slowest.
std::vector<Index> bars_to_show(const HistoryBars& chart, std::size_t most);
// As a share of the chart's, so that most of those bars stand apart.
double bar_width(const HistoryBars& chart, const std::vector<Index>& shown);

std::string window_title(const WatchedWindow& window);
std::vector<Detail> window_details(const WatchedWindow& window);

}  // namespace gprof::analyzer
