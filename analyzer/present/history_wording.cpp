#include "analyzer/present/history_wording.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

std::string step_in_window(const WatchedWindow& window, std::string_view which) {
  return fmt::format("{} in the {}, at {}",
                     format_duration(rounded_time(static_cast<double>(window.shown.step_ns))),
                     which, format_age(window.span.start));
}

}  // namespace

std::string windows_remark(const Trace& trace, const Analysis& analysis) {
  if (!trace.is_watched() || trace.chosen) return {};
  const std::vector<WatchedWindow>& windows = analysis.history.windows;
  const std::optional<WindowContrast>& contrast = analysis.history.contrast;
  const bool has_slowest =
      contrast && !contrast->changes.empty() && windows[contrast->slow].is_whole;
  const char* which = std::ranges::all_of(windows, &WatchedWindow::is_whole) ? "alone"
                      : has_slowest ? "that are kept whole, the slowest among them"
                                    : "that are kept whole";
  return fmt::format("All figures are of the windows {}: {} of a run of {}.", which,
                     format_duration(analysis.times.run), format_age(trace.duration));
}

std::string contrast_remark(const History& history) {
  if (!history.contrast) return {};
  const WatchedWindow& fast = history.windows[history.contrast->fast];
  const WatchedWindow& slow = history.windows[history.contrast->slow];
  if (history.contrast->changes.empty())
    return "The step is the same in all windows of that loop, within 5%.";
  return fmt::format("A step takes {}; {}.", step_in_window(fast, "fastest window"),
                     step_in_window(slow, "slowest"));
}

std::string describe(const WindowChange& change) {
  switch (change.kind) {
    case WindowChange::Kind::kBusy:
      return "GPU busy";
    case WindowChange::Kind::kIdle:
      return "GPU idle";
    case WindowChange::Kind::kKernel:
      return "in " + safe_text(change.kernel);
    case WindowChange::Kind::kLineWork:
      return "work from " + place_in_words(*change.place);
    case WindowChange::Kind::kLineIdle:
      break;
  }
  return "idle at " + place_in_words(*change.place);
}

std::string top_line_of(const WatchedWindow& window) {
  if (window.shown.lines.empty() || window.lines_time() == 0) return {};
  const format::WindowCost& line = window.shown.lines.front();
  const double time = static_cast<double>(line.gpu_ns) + static_cast<double>(line.idle_ns);
  return fmt::format("{} {}{}", format_share(std::min(time / window.lines_time(), 1.0)),
                     line.idle_ns > line.gpu_ns ? "idle at " : "", place_in_words(place_of(line)));
}

}  // namespace gprof::analyzer
