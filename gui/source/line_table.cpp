#include "gui/source/line_table.h"

#include <algorithm>

#include "analyzer/present/stacks/frame_names.h"
#include "analyzer/present/step_wording.h"
#include "analyzer/queries/host_code.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/units.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/text_model.h"

namespace gprof::gui {

QWidget* line_table(const Document& document, Selection& selection) {
  constexpr std::size_t kMostLines = 1000;
  const analyzer::Analysis& analysis = document.analysis;
  const bool in_a_step = analyzer::leads_with_steps(analysis);
  std::vector<const analyzer::HostLine*> lines = analyzer::costly_lines(analysis, in_a_step);
  lines.resize(std::min(lines.size(), kMostLines));
  Time most = 1;
  for (const analyzer::HostLine* line : lines) {
    const analyzer::LineCosts costs = analyzer::costs_of(analysis, *line, in_a_step);
    most = std::max({most, costs.gpu, costs.wait, costs.idle});
  }
  const auto cell = [most](const analyzer::LineCosts& costs, Time analyzer::LineCosts::*which) {
    const Time time = costs.*which;
    return TextCell{time == 0 ? QString() : shown(analyzer::format_cost(costs, which)),
                    CellTone::kNormal, static_cast<double>(time) / static_cast<double>(most)};
  };
  std::vector<TextRow> rows;
  for (const analyzer::HostLine* line : lines) {
    const analyzer::LineCosts costs = analyzer::costs_of(analysis, *line, in_a_step);
    const std::string text = analyzer::host_text(document.trace, line->place);
    rows.push_back({{shown(analyzer::place_in_words(line->place))},
                    {shown(text.empty() ? "in " + line->place.function : text), CellTone::kMuted},
                    cell(costs, &analyzer::LineCosts::gpu),
                    cell(costs, &analyzer::LineCosts::wait),
                    cell(costs, &analyzer::LineCosts::idle)});
  }
  auto* table = new TextTable("Lines", /*wide_column=*/1, /*least_letters=*/8);
  table->set({{"Line", true}, {"Code", true}, {"GPU work"}, {"Waiting"}, {"GPU idle"}},
             std::move(rows));
  const std::string why = analyzer::why_no_stacks(document.trace);
  table->set_empty_text(why.empty() ? "No stack has a line outside installed packages."
                                    : shown("Not measured: " + why + "."));
  table->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
  QObject::connect(table, &Table::chosen, table, [&, lines](const QModelIndex& index) {
    const analyzer::HostPlace& place = lines[index.row()]->place;
    selection.select_line(place, analyzer::example_of(document.tables, place));
  });
  const auto follow = [&selection, table, lines] {
    const auto found = std::ranges::find_if(lines, [&](const analyzer::HostLine* line) {
      return line->place == selection.host_line();
    });
    table->show_row(found == lines.end() ? std::nullopt
                                         : std::optional(static_cast<int>(found - lines.begin())));
  };
  QObject::connect(&selection, &Selection::changed, table, follow);
  // It opens at its top, wherever the selected line is.
  if (!lines.empty() && lines.front()->place == selection.host_line()) follow();
  return table;
}

QString line_table_remark(const Document& document) {
  if (document.analysis.host.lines.empty()) return {};
  if (analyzer::leads_with_steps(document.analysis)) return "in a mean steady step";
  return document.analysis.times.used_gpus > 1 ? "in the whole job" : "in the whole run";
}

}  // namespace gprof::gui
