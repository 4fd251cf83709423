#include "gui/kernels/graph_table.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <algorithm>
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
TextRow graph_row(const Document& document, const QString& name, const analyzer::GraphTime& total,
                  std::optional<double> part, const std::optional<analyzer::HostPlace>& place) {
  const auto [launches, time, has_estimates] = total;
  return {{name},
          {shown(analyzer::format_count(launches))},
          {shown(analyzer::format_estimate(time / static_cast<Time>(launches), has_estimates))},
          {shown(analyzer::format_estimate(time, has_estimates))},
          {part ? shown(analyzer::format_share(*part)) : "", CellTone::kNormal, part.value_or(0)},
          {place ? shown(analyzer::place_in_words(*place)) : "not measured",
           place ? CellTone::kNormal : CellTone::kMuted},
          {place ? shown(analyzer::host_text(document.trace, *place)) : "", CellTone::kMuted}};
}

QString graph_title(const analyzer::Trace& trace, const analyzer::GraphTotal& graph) {
  std::string title =
      "Graph " + std::to_string(graph.id) + ", " +
      (graph.node_count > 0 ? analyzer::counted(graph.node_count, "node") : "timed whole");
  if (trace.processes.size() > 1) title += ", of " + trace.processes[graph.process].label;
  return shown(title);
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
  connect(this, &Table::clicked, this,
          [this](const QModelIndex& index) { fold_or_unfold(index.row()); });
  horizontalHeader()->setSectionsClickable(true);
  connect(horizontalHeader(), &QHeaderView::sectionClicked, this, [this](int column) {
    constexpr int kMeanColumn = 2;
    constexpr int kShareColumn = 4;
    by_time_ = column >= kMeanColumn && column <= kShareColumn;
    list_rows();
  });
}

void GraphTable::keyPressEvent(QKeyEvent* event) {
  if (event->key() != Qt::Key_Return || !headings_.contains(currentIndex().row())) {
    return TextTable::keyPressEvent(event);
  }
  fold_or_unfold(currentIndex().row());
}

void GraphTable::fold_or_unfold(int row) {
  const auto heading = headings_.find(row);
  if (heading == headings_.end()) return;
  is_unfolded_[heading->second].flip();
  list_rows();
  show_row(row);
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
        is_unfolded_.assign(graphs_.size(), graphs_.size() == 1);
        list_rows();
      });
}

void GraphTable::list_rows() {
  constexpr std::size_t kMostRows = 20'000;
  const analyzer::Trace& trace = document_.trace;
  std::vector<TextRow> rows;
  examples_.clear();
  const auto add = [&](const QString& name, const analyzer::GraphTime& total,
                       std::optional<double> part, EventRef example, bool has_line) {
    rows.push_back(
        graph_row(document_, name, total, part,
                  has_line ? analyzer::host_line_of(document_.tables, example) : std::nullopt));
    examples_.push_back(example);
  };
  std::uint64_t all = 0;
  std::uint64_t matching = 0;
  headings_.clear();
  for (std::size_t at = 0; at < graphs_.size(); ++at) {
    const analyzer::GraphTotal& graph = graphs_[at];
    const auto name_of = [&](const analyzer::NodeTotal& node) {
      return shown(analyzer::op_name(trace, trace.ops[node.example]));
    };
    std::vector<analyzer::NodeTotal> nodes = graph.nodes;
    std::erase_if(nodes, [&](const analyzer::NodeTotal& node) {
      return !filter_.isEmpty() && !name_of(node).contains(filter_, Qt::CaseInsensitive);
    });
    all += graph.nodes.size();
    matching += nodes.size();
    if (nodes.empty() || rows.size() >= kMostRows) continue;
    const bool is_open = is_unfolded_[at] || !filter_.isEmpty();
    const Index call = trace.ops[nodes.front().example].call;
    headings_[static_cast<int>(rows.size())] = at;
    add((is_open ? "▾ " : "▸ ") + graph_title(trace, graph), graph, std::nullopt,
        call != analyzer::kNone ? EventRef{TrackKind::kCalls, call}
                                : EventRef{TrackKind::kStream, nodes.front().example},
        call != analyzer::kNone);
    if (!is_open) continue;
    if (by_time_) std::ranges::stable_sort(nodes, std::greater(), &analyzer::NodeTotal::time);
    nodes.resize(std::min(nodes.size(), kMostRows - rows.size()));
    for (const analyzer::NodeTotal& node : nodes) {
      add("      " + name_of(node), node, analyzer::share_of(node.time, graph.time),
          {TrackKind::kStream, node.example},
          trace.graph_nodes[trace.ops[node.example].graph_node].frame != analyzer::kNone);
    }
  }
  set_count_text(count_of_all(matching, all) + (all == 1 ? " row" : " rows") +
                 (rows.size() >= kMostRows ? ", not all listed" : ""));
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
  horizontalHeader()->setSortIndicator(by_time_ ? 3 : -1, Qt::DescendingOrder);
}

}  // namespace gprof::gui
