// The user's lines that made the GPU work, and wait.
#include "analyzer/report/line_section.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "analyzer/present/tables/host_tables.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/safe_text.h"

namespace gprof::analyzer {

void add_host_lines(Document& page, const Trace& trace, const Analysis& analysis, std::size_t most,
                    std::size_t page_width) {
  constexpr std::size_t kFiguresWidth = 43;
  constexpr std::size_t kPlaceWidth = 28;
  const std::vector<HostLine>& lines = analysis.host.lines;
  const bool steady = analysis.steps.is_most_of_run;
  const auto cost_of = [&](std::size_t line) {
    const LineCosts& costs = steady ? lines[line].steady : lines[line].all;
    return static_cast<double>(costs.gpu) + static_cast<double>(costs.idle);
  };
  std::vector<std::size_t> shown(lines.size());
  std::iota(shown.begin(), shown.end(), 0);
  std::erase_if(shown, [&](std::size_t line) { return cost_of(line) == 0; });
  std::ranges::stable_sort(shown, std::greater(), cost_of);
  shown.resize(std::min(shown.size(), most));

  const Table table = host_line_table(trace, analysis)
                          .only(steady ? Table::Keys{"steady_launches", "steady_gpu_ns",
                                                     "steady_idle_ns", "steady_wait_ns"}
                                       : Table::Keys{"launches", "gpu_ns", "idle_ns", "wait_ns"});
  Grid grid{{steady ? "Your costliest lines, in the steady steps" : "Your costliest lines"}};
  grid.unknown = "?";
  for (const Column* column : table.columns()) grid.headings.push_back(heading_of(*column));
  std::vector<std::string> places;
  std::size_t width = 0;
  for (const std::size_t line : shown) {
    places.push_back(elide_middle(place_in_words(lines[line].place), kPlaceWidth));
    width = std::max(width, display_width(places.back()));
  }
  for (std::size_t row = 0; row < shown.size(); ++row) {
    std::string name = places[row];
    const HostPlace& place = lines[shown[row]].place;
    // One line may also hold a lambda or a comprehension, which is a function of its own.
    const bool is_repeated = std::ranges::find(places, name) != places.begin() + row;
    if (const auto quote = quote_of(trace, place)) {
      const std::string function = place.function.substr(place.function.rfind('.') + 1);
      name += std::string(width + 2 - display_width(name), ' ') +
              (is_repeated ? "(in " + safe_text(function) + ") " : "") + *quote;
    }
    std::vector<Cell>& cells = grid.rows.emplace_back();
    cells.emplace_back(elide_end(name, page_width - kFiguresWidth));
    for (const Column* column : table.columns()) {
      const Value value = table.cell(shown[row], *column);
      cells.push_back(value.number() == 0.0 ? Cell("-") : Cell(value, column->unit));
    }
  }
  page.table(std::move(grid));
}

}  // namespace gprof::analyzer
