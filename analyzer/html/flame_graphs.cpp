#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>

#include "analyzer/html/figures.h"
#include "analyzer/html/markup.h"
#include "analyzer/html/page.h"
#include "analyzer/queries/host_code.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer::html {
namespace {

constexpr std::size_t kFlameRow = 20;
constexpr std::uint32_t kMostFlameRows = 200;
constexpr double kLeastLabelled = 0.04;  // of the width; where scripts run, they fit each label

// In the order of StackRole.
constexpr std::array kRoleColours = {"users",  "library",  "module", "operator",
                                     "kernel", "transfer", "idle",   "cell"};

std::string_view colour_of_box(const Flame& flame, const FlameBox& box) {
  if (!flame.is_difference)
    return kRoleColours[static_cast<std::size_t>(flame.labels[box.label].role)];
  constexpr double kLittle = 0.025;
  constexpr double kMuch = 0.2;
  const double change = static_cast<double>(box.total.time - box.total.before) / box.width();
  if (std::abs(change) < kLittle) return "library";
  if (change > 0) return change > kMuch ? "much-longer" : "longer";
  return change < -kMuch ? "much-shorter" : "shorter";
}

std::string flame_box(const Flame& flame, const FlameBox& box, std::string_view title,
                      const Trace* sources) {
  const StackLabel& label = flame.labels[box.label];
  std::string name = box.parent == kNone ? std::string(title) : label.name;
  std::vector<Detail> details = box_details(flame, box);
  if (label.role == StackRole::kUsers && label.place.line != 0) {
    name = file_and_line(label.place.file, label.place.line) + " " + name;
    if (std::string text = sources != nullptr ? host_text(*sources, label.place) : "";
        !text.empty())
      details.insert(details.begin(), {"source", std::move(text)});
  }
  const double all = flame.boxes.front().width();
  // Zooming needs more digits than percent() has.
  return fmt::format(
      R"(<svg class="box {}" x="{:.6f}%" y="{}" width="{:.6f}%" height="{}"{}>)"
      R"(<rect width="100%" height="100%"/><text x="4" y="14"{}>{} <tspan>{}</tspan></text></svg>)"
      "\n",
      colour_of_box(flame, box), 100 * box.left / all, box.depth * kFlameRow,
      100 * box.width() / all, kFlameRow, tooltip(name, details),
      box.width() < kLeastLabelled * all ? R"( display="none")" : "", escaped(name),
      describe_time(flame, box));
}

// The widest boxes that fit. A caller is at least as wide as its callees, so none is orphaned.
std::string flame_graph(const Flame& flame, std::string_view title, const Trace* sources) {
  if (flame.boxes.empty()) return {};
  std::vector<const FlameBox*> widest;
  for (const FlameBox& box : flame.boxes) {
    if (box.depth < kMostFlameRows) widest.push_back(&box);
  }
  std::ranges::stable_sort(widest, std::greater(), &FlameBox::width);
  const Fitted boxes = fit(widest.size(), kFlamesRoom / 4, [&](std::size_t at) {
    return flame_box(flame, *widest[at], title, sources);
  });
  widest.resize(widest.size() - boxes.left_out);
  std::uint32_t rows = 0;
  for (const FlameBox* box : widest) rows = std::max(rows, box->depth + 1);
  const std::size_t left_out = flame.boxes.size() - widest.size();
  return fmt::format(
      "<svg class=\"flame boxes\" height=\"{}\">\n{}</svg>\n{}", rows * kFlameRow, boxes.markup,
      left_out == 0
          ? ""
          : fmt::format("<p class=\"thinned\">Left out to keep this file small: the {} "
                        "narrowest or deepest boxes. Their time is in their callers'.</p>\n",
                        format_count(left_out)));
}

bool has_role(const StackTimes& times, StackRole role) {
  return std::ranges::count(times.gpu.labels, role, &StackLabel::role) > 0 ||
         std::ranges::count(times.idle.labels, role, &StackLabel::role) > 0;
}

}  // namespace

std::string flame_graphs(const StackTimes& times, const Trace* sources) {
  const auto both = [&](bool with_libraries) {
    return flame_graph(lay_out_flame(times, times.gpu, with_libraries), "GPU time", sources) +
           flame_graph(lay_out_flame(times, times.idle, with_libraries), "Idle time", sources);
  };
  std::vector<View> views = {{"Your frames", both(false)}};
  if (views.front().markup.empty()) return {};
  if (has_role(times, StackRole::kUsers) && has_role(times, StackRole::kLibrary))
    views.push_back({"With libraries' frames", both(true)});

  std::vector<Key> keys = {
      {"much-longer", "longer after"}, {"library", "the same"}, {"much-shorter", "shorter after"}};
  if (!times.is_difference) {
    constexpr std::array kRoles = {"your code", "library",        "module",  "operator",
                                   "kernel",    "copy or memset", "why idle"};
    keys.clear();
    for (std::size_t role = 0; role < kRoles.size(); ++role) {
      if (has_role(times, static_cast<StackRole>(role)))
        keys.push_back({kRoleColours[role], kRoles[role]});
    }
  }
  return fmt::format(
      R"(<figure class="flames"><div class="tools"><input type="search" )"
      R"(placeholder="Search the stacks" aria-label="Search the stacks"></div>{}{}{}</figure>)",
      switcher(views), legend(keys),
      note("Callers are above what they call. Click a box to zoom to it, and the top one to go "
           "back."));
}

}  // namespace gprof::analyzer::html
