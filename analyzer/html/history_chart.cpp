#include <fmt/format.h>

#include <algorithm>

#include "analyzer/html/figures.h"
#include "analyzer/html/markup.h"
#include "analyzer/html/page.h"
#include "analyzer/queries/history_bars.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer::html {

std::string history_chart(const Analysis& analysis) {
  static constexpr std::array kColours = {"k0", "k1", "k2", "k3", "k5"};
  const std::vector<WatchedWindow>& windows = analysis.history.windows;
  if (windows.size() < 2) return {};
  const HistoryBars chart = history_bars(analysis.history);
  const std::vector<Index> shown = bars_to_show(chart, kHistoryRoom / 1200);
  const double width = bar_width(chart, shown);
  const Fitted bars = fit(shown.size(), kHistoryRoom, [&](std::size_t nth) {
    const HistoryBars::Bar& bar = chart.bars[shown[nth]];
    const WatchedWindow& window = windows[shown[nth]];
    const auto piece = [](std::string_view colour, double top, double height) {
      return fmt::format(R"(<rect class="{}" y="{}" width="85%" height="{}"/>)", colour,
                         percent(1 - top), percent(height));
    };
    std::string pieces = piece("cell", 1, 1) + piece("other", bar.height, bar.height);
    double top = 0;
    for (std::size_t part = 0; part < bar.parts.size(); ++part) {
      top += bar.parts[part];
      if (bar.parts[part] > 0) pieces += piece(kColours.at(part), top, bar.parts[part]);
    }
    return fmt::format(R"(<svg class="step{}" x="{}" width="{}"{}{}>{}</svg>)",
                       window.is_first ? " warm-up" : "", percent(bar.place * (1 - width)),
                       percent(width), window.is_whole ? timeline_link(window.span) : "",
                       tooltip(window_title(window), window_details(window)), pieces);
  });
  std::vector<Key> keys;
  keys.reserve(chart.names.size() + 1);
  for (std::size_t part = 0; part < chart.names.size(); ++part)
    keys.push_back({kColours.at(part), chart.names[part]});
  keys.push_back({"other", "the rest"});
  return fmt::format(
      R"(<figure><div class="rows"><span>{}</span><svg height="140">{}</svg><span></span>)"
      R"(<div class="ends"><span>{}</span><span>{}</span></div></div>{}{}{}</figure>)",
      chart.top ? "A step,<br>up to " + format_duration(*chart.top) : "A window's time",
      bars.markup, format_age(windows.front().span.start), format_age(windows.back().span.start),
      legend(keys), note("Click a window that is kept whole to see it on the timeline."),
      bars.remark("window"));
}

}  // namespace gprof::analyzer::html
