#include "gui/kernels/graph_table.h"

#include <utility>

#include "analyzer/present/stacks/frame_names.h"
#include "analyzer/queries/host_code.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/units.h"
#include "gui/kernels/kernel_table.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/when_shown.h"

namespace gprof::gui {
namespace {

// `part` is its share of its graph's time.
TextRow graph_row(const Document& document, const QString& name, std::uint64_t launches, Time time,
                  std::optional<double> part, const std::optional<analyzer::HostPlace>& place) {
  return {{name},
          {shown(analyzer::format_count(launches))},
          {shown(analyzer::format_duration(time / static_cast<Time>(launches)))},
          {shown(analyzer::format_duration(time))},
          {part ? shown(analyzer::format_share(*part)) : "", CellTone::kNormal, part.value_or(0)},
          {place ? shown(analyzer::place_in_words(*place)) : "not measured",
           place ? CellTone::kNormal : CellTone::kMuted},
          {place ? shown(analyzer::host_text(document.trace, *place)) : "", CellTone::kMuted}};
}

}  // namespace

GraphTable::GraphTable(const Document& document, Selection& selection)
    : TextTable("Graphs", /*wide_column=*/6, /*least_letters=*/10),
      document_(document),
      selection_(selection),
      counting_(document, this) {
  set_scope(document.scope());
  (new WhenShown(this, [this] { count(); }))->after(selection, &Selection::range_changed);
  connect(this, &Table::chosen, this, [this, &selection](const QModelIndex& index) {
    selection.select_event(examples_[index.row()], Selection::Zoom::kToEvent);
  });
}

void GraphTable::set_filter(const QString& text) {
  if (std::exchange(filter_, text) != text) list_rows();
}

void GraphTable::count() {
  counting_.start(
      document_.trace.ops.size(),
      [&document = document_, range = selection_.range()](const Cancellation&) {
        return analyzer::graph_totals(document.trace, document.analysis, range);
      },
      [this](std::vector<analyzer::GraphTotal> graphs) {
        graphs_ = std::move(graphs);
        list_rows();
      });
}

void GraphTable::list_rows() {
  constexpr std::size_t kMostRows = 20'000;
  const analyzer::Trace& trace = document_.trace;
  std::vector<TextRow> rows;
  examples_.clear();
  const auto add = [&](const QString& name, std::uint64_t launches, Time time,
                       std::optional<double> part, EventRef example, bool has_line) {
    rows.push_back(
        graph_row(document_, name, launches, time, part,
                  has_line ? analyzer::host_line_of(document_.tables, example) : std::nullopt));
    examples_.push_back(example);
  };
  std::uint64_t all = 0;
  std::uint64_t listed = 0;
  for (const analyzer::GraphTotal& graph : graphs_) {
    all += graph.nodes.size();
    const std::uint64_t listed_before = listed;
    for (const analyzer::NodeTotal& node : graph.nodes) {
      if (rows.size() >= kMostRows) break;
      const analyzer::GpuOp& op = trace.ops[node.example];
      const EventRef launch{TrackKind::kStream, node.example};
      const QString name = shown(analyzer::op_name(trace, op));
      if (!name.contains(filter_, Qt::CaseInsensitive)) continue;
      if (listed++ == listed_before) {
        std::string title = "Graph " + std::to_string(graph.id) + ", " +
                            analyzer::counted(graph.nodes.size(), "node");
        if (trace.processes.size() > 1) title += ", of " + trace.processes[graph.process].label;
        const bool has_call = op.call != analyzer::kNone;
        add(shown(title), graph.launches, graph.time, std::nullopt,
            has_call ? EventRef{TrackKind::kCalls, op.call} : launch, has_call);
      }
      add("      " + name, node.launches, node.time, analyzer::share_of(node.time, graph.time),
          launch, trace.graph_nodes[op.graph_node].frame != analyzer::kNone);
    }
  }
  set_count_text((rows.size() >= kMostRows ? "the first " : "") + count_of_all(listed, all) +
                 (all == 1 ? " node" : " nodes"));
  set_empty_text(why_empty("nodes of graphs", trace.graph_nodes.size(), !filter_.isEmpty(),
                           selection_.range().has_value()));
  set({{"Graph and node", true},
       {"Launches"},
       {"Mean"},
       {"Total"},
       {"Of its graph"},
       {"Launched or captured at", true},
       {"Code", true}},
      std::move(rows));
}

}  // namespace gprof::gui
