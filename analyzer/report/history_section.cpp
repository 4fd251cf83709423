// A watched job's windows, and what a slow one has more of than a fast one.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analyzer/present/history_wording.h"
#include "analyzer/present/tables/history_tables.h"
#include "analyzer/report/sections.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kWindowsSpread = 12;

// Some that are evenly spread, and all that stand out.
std::set<std::size_t> windows_to_list(const History& history) {
  const std::size_t count = history.windows.size();
  std::set<std::size_t> listed;
  for (std::size_t nth = 0; nth < kWindowsSpread; ++nth)
    listed.insert(nth * (count - 1) / (kWindowsSpread - 1));
  for (std::size_t at = count; at-- > 0 && listed.size() < 2 * kWindowsSpread;) {
    if (history.windows[at].is_whole) listed.insert(at);
  }
  if (history.contrast) listed.insert({history.contrast->fast, history.contrast->slow});
  return listed;
}

Grid window_grid(const Trace& trace, const Analysis& analysis) {
  const std::vector<WatchedWindow>& windows = analysis.history.windows;
  const Table all = window_table(trace, analysis);
  Table::Keys keys = {"start_ns", "step_ns", "busy_share"};
  for (const std::string_view key : {"sm_clock_mhz", "watts", "memory_bytes"}) {
    for (std::size_t row = 0; row < all.size() && keys.back() != key; ++row) {
      if (all.cell(row, key).is_known()) keys.push_back(key);
    }
  }
  const Grid whole = grid_of(all.only(keys));
  const bool has_lines =
      std::ranges::any_of(windows, [](const auto& one) { return !one.shown.lines.empty(); });
  Grid grid{.headings = whole.headings, .unknown = "?", .has_names = false};
  grid.headings.front() = "Window at";
  if (has_lines) grid.headings.emplace_back("Costliest line");
  for (const std::size_t row : windows_to_list(analysis.history)) {
    std::vector<Cell>& cells = grid.rows.emplace_back(whole.rows[row]);
    cells.front() = format_age(windows[row].span.start) + (windows[row].is_whole ? " *" : "");
    if (has_lines) cells.emplace_back(top_line_of(windows[row]));
  }
  return grid;
}

std::string clock_change(const History& history) {
  const double fast = history.windows[history.contrast->fast].shown.sm_clock_mhz;
  const double slow = history.windows[history.contrast->slow].shown.sm_clock_mhz;
  constexpr double kLeastChange = 0.98;
  if (slow == 0 || slow > kLeastChange * fast) return {};
  return fmt::format("The SMs' clock was slower then: {:.0f} MHz, against {:.0f}.", slow, fast);
}

}  // namespace

void add_history(Document& page, const Trace& trace, const Analysis& analysis) {
  const History& history = analysis.history;
  if (history.windows.empty()) return;
  page.section("Windows");
  Grid grid = window_grid(trace, analysis);
  const std::size_t more = history.windows.size() - grid.rows.size();
  page.table(std::move(grid));
  page.line(
      fmt::format("(* kept whole; ? not measured{})",
                  more == 0 ? "" : fmt::format("; --json lists {} more", format_count(more))));
  if (!history.contrast) return;
  page.gap();
  page.paragraph("", contrast_remark(history));
  if (history.contrast->changes.empty()) return;
  page.paragraph("", clock_change(history));
  page.table(window_change_grid(trace, analysis));
  if (const WatchedWindow& slow = history.windows[history.contrast->slow]; slow.is_whole) {
    // A window's work may have begun a little after it opened.
    page.line(fmt::format("For a report on the slowest alone, give --from {} --to {}.",
                          slow.span.start / 1'000'000'000, slow.span.end / 1'000'000'000 + 2));
  }
}

}  // namespace gprof::analyzer
