#include "analyzer/report/kind_sections.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/present/tables/kind_tables.h"
#include "analyzer/report/layout.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/stats/kinds/kernel_kinds.h"

namespace gprof::analyzer {

void add_kinds_in_brief(Document& page, const Analysis& analysis) {
  if (!kinds_tell_something(analysis)) return;
  std::string text = "By kind:";
  for (const KindTotal& total : analysis.kinds) {
    const std::string more =
        fmt::format("{} {} {}", &total == &analysis.kinds.front() ? "" : ",", name_of(total.kind),
                    format_share(share_of(total.time, time_of_all_kinds(analysis)).value_or(0)));
    if (text.size() + more.size() > kTerminalWidth) break;
    text += more;
  }
  page.line(text);
}

void add_kinds(Document& page, const Trace& trace, const Analysis& analysis) {
  if (!kinds_tell_something(analysis)) return;
  page.section("Kernel time by kind");
  page.table(grid_of(kind_table(trace, analysis)));
}

void add_memory_lines(Document& page, const Trace& trace, const Analysis& analysis) {
  constexpr std::size_t kMostMemoryLines = 10;
  const std::vector<MemoryLine>& lines = analysis.memory.lines;
  const bool grows =
      std::ranges::any_of(lines, [](const MemoryLine& line) { return line.growth_per_step > 0U; });
  if (lines.empty()) return;
  Table::Keys keys = {"file", "held_bytes"};
  if (grows) keys.emplace_back("growth_bytes_per_step");
  if (analysis.memory.refusal) keys.emplace_back("out_of_memory_bytes");
  Grid grid = grid_of(memory_line_table(trace, analysis).only(keys), kMostMemoryLines);
  grid.headings.front() = "Allocated by";
  if (std::ranges::any_of(lines, &MemoryLine::may_be_more)) grid.headings[1] += ", at least";
  for (std::size_t row = 0; row < grid.rows.size(); ++row)
    grid.rows[row].front() = place_in_words(lines[row].place);
  page.section("Device memory held");
  page.table(std::move(grid));
  if (lines.size() > kMostMemoryLines)
    page.line(fmt::format("({} more)", lines.size() - kMostMemoryLines));
}

}  // namespace gprof::analyzer
