#include "analyzer/queries/flame.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "analyzer/text/plain_lines.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

// Adds one tree to another. Where `relabel` gives nothing, a frame's callees move up to its caller.
template <class Relabel, class Convert>
void graft(const StackTree& from, StackTree& onto, Relabel relabel, Convert convert) {
  std::vector<Index> labels;
  labels.reserve(from.labels.size());
  for (const StackLabel& label : from.labels) {
    const std::optional<StackLabel> kept = relabel(label);
    labels.push_back(kept ? onto.label(*kept) : kNone);
  }
  std::vector<Index> places(from.nodes.size(), StackTree::kRoot);
  for (Index at = 1; at < from.nodes.size(); ++at) {
    const StackTree::Node& node = from.nodes[at];
    const Index parent = places[node.parent];
    places[at] = labels[node.label] == kNone ? parent : onto.child(parent, labels[node.label]);
    onto.nodes[places[at]].own.add(convert(node.own));
  }
}

Time per_step(Time time, std::uint64_t steps) {
  return steps == 0 ? time : time / static_cast<Time>(steps);
}

StackTree without_libraries(const StackTree& tree) {
  StackTree folded;
  graft(
      tree, folded,
      [](const StackLabel& label) {
        return label.role == StackRole::kLibrary ? std::nullopt : std::optional(label);
      },
      [](const StackTime& time) { return time; });
  return folded;
}

void place_boxes(const StackTree& tree, Flame& flame) {
  std::vector<FlameBox> by_node(tree.nodes.size());
  for (auto at = static_cast<Index>(tree.nodes.size()); at-- > 0;) {
    const StackTree::Node& node = tree.nodes[at];
    FlameBox& box = by_node[at];
    box.label = node.label;
    box.depth = node.depth;
    box.total.add(node.own);
    if (box.width() == 0) continue;
    ++box.end;  // for now, how many boxes it has with its callees
    if (node.parent == kNone) break;
    by_node[node.parent].total.add(box.total);
    by_node[node.parent].end += box.end;
  }
  if (by_node.front().end == 0) return;

  // A parent has the lower position, so it is placed before its turn as a parent comes.
  std::vector<Index> order(tree.nodes.size() - 1);
  std::iota(order.begin(), order.end(), 1);
  std::ranges::stable_sort(
      order, {}, [&](Index at) { return std::pair(tree.nodes[at].parent, -by_node[at].width()); });
  std::vector<Index> places(tree.nodes.size());
  flame.boxes.resize(by_node.front().end);
  flame.boxes.front() = by_node.front();
  Index parent = kNone;
  Index next = 0;
  double left = 0;
  for (const Index at : order) {
    FlameBox& box = by_node[at];
    if (box.end == 0) continue;
    if (parent != tree.nodes[at].parent) {
      parent = tree.nodes[at].parent;
      next = places[parent] + 1;
      left = by_node[parent].left;
    }
    box.parent = places[parent];
    box.left = left;
    box.end += next;
    flame.boxes[places[at] = next] = box;
    flame.rows = std::max(flame.rows, box.depth + 1);
    next = box.end;
    left += box.width();
  }
}

}  // namespace

void StackTimes::add(const Trace& trace, const std::vector<std::optional<Time>>& shape_medians,
                     const StackScope& scope) {
  add_gpu_time(trace, shape_medians, scope, gpu);
  add_idle_time(trace, scope, idle);
}

StackTimes difference(const StackTimes& before, const StackTimes& after) {
  StackTimes both{.steps = after.steps > 0 ? 1U : 0U, .is_difference = true};
  const auto by_function = [](const StackLabel& label) {
    return std::optional(StackLabel{label.role, label.name});
  };
  for (const auto tree : {&StackTimes::gpu, &StackTimes::idle}) {
    graft(before.*tree, both.*tree, by_function, [&](const StackTime& own) {
      return StackTime{.before = per_step(own.time, before.steps),
                       .has_estimates = own.has_estimates};
    });
    graft(after.*tree, both.*tree, by_function, [&](const StackTime& own) {
      return StackTime{.time = per_step(own.time, after.steps), .has_estimates = own.has_estimates};
    });
  }
  return both;
}

Flame lay_out_flame(const StackTimes& times, const StackTree& tree, bool with_libraries) {
  Flame flame{.steps = times.steps, .is_difference = times.is_difference};
  const auto place = [&flame](const StackTree& shown) {
    flame.labels = shown.labels;
    place_boxes(shown, flame);
  };
  if (with_libraries ||
      std::ranges::count(tree.labels, StackRole::kUsers, &StackLabel::role) == 0) {
    place(tree);
  } else {
    place(without_libraries(tree));
  }
  return flame;
}

FlameMatches search_flame(const Flame& flame, std::string_view text) {
  FlameMatches matches;
  if (text.empty() || flame.boxes.empty()) return matches;
  const std::string wanted = lower_case(text);
  for (const StackLabel& label : flame.labels) {
    const std::string words = label.name + " " + file_and_line(label.place.file, label.place.line);
    matches.labels.push_back(lower_case(words).find(wanted) != std::string::npos);
  }
  matches.labels.front() = false;  // the root's
  for (Index at = 0; at < flame.boxes.size();) {
    const FlameBox& box = flame.boxes[at];
    if (matches.labels[box.label]) matches.share += box.width();
    at = matches.labels[box.label] ? box.end : at + 1;
  }
  matches.share /= flame.boxes.front().width();
  return matches;
}

Index users_box(const Flame& flame, Index box) {
  while (box != kNone && flame.labels[flame.boxes[box].label].role != StackRole::kUsers) {
    box = flame.boxes[box].parent;
  }
  return box;
}

std::string describe_time(const Flame& flame, const FlameBox& box) {
  const Time time = per_step(box.total.time - box.total.before, flame.steps);
  if (flame.is_difference && time == 0) return "same";
  const char* sign = !flame.is_difference ? "" : time > 0 ? "+" : "-";
  return sign + format_estimate(std::abs(time), box.total.has_estimates);
}

std::vector<Detail> box_details(const Flame& flame, const FlameBox& box) {
  const StackLabel& label = flame.labels[box.label];
  const StackTime& total = box.total;
  const std::string unit = flame.steps > 0 ? " a step" : "";
  if (flame.is_difference) {
    const auto time = [&](Time own) { return own == 0 ? "none" : format_duration(own) + unit; };
    return {{"before", time(total.before)},
            {"after", time(total.time)},
            {"change", describe_time(flame, box)}};
  }
  std::vector<Detail> details;
  if (!label.place.file.empty()) {
    details.push_back({"at", safe_text(label.place.file)});
    if (label.place.line != 0) details.back().value += fmt::format(":{}", label.place.line);
  }
  details.push_back({"time", describe_time(flame, box) + unit});
  if (flame.steps > 0) {
    details.push_back(
        {"in " + counted(flame.steps, "step"), format_estimate(total.time, total.has_estimates)});
  }
  details.push_back({"share", format_share(box.width() / flame.boxes.front().width())});
  if (total.count > 0) details.push_back({"launches and copies", format_count(total.count)});
  return details;
}

}  // namespace gprof::analyzer
