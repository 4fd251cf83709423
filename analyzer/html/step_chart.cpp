#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "analyzer/html/figures.h"
#include "analyzer/html/markup.h"
#include "analyzer/html/page.h"
#include "analyzer/present/stacks/stretches.h"
#include "analyzer/queries/step_parts.h"
#include "analyzer/stats/host/idle_wording.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer::html {
namespace {

constexpr std::size_t kMostStepBars = kStepsRoom / 500;

// As much as fits in that part of the bar's width.
std::string part_label(const std::string& share, const std::string& name, double width) {
  constexpr double kWidthOfALetter = 0.009;
  for (const std::string& label : {fmt::format("{} {}", share, name), share}) {
    if (static_cast<double>(label.size() + 1) * kWidthOfALetter < width) return label;
  }
  return {};
}

std::string mean_step(const Analysis& analysis) {
  std::string boxes;
  double left = 0;
  for (const StepPart& part : step_parts(analysis)) {
    const std::string name = part.cause ? cause_in_words(*part.cause) : "GPU busy";
    const std::string share = format_share(part.share);
    boxes += fmt::format(
        R"(<svg class="box {}" x="{}" width="{}" height="26"{}><rect width="100%" height="26"/>)"
        R"(<text x="6" y="17">{}</text></svg>)",
        part.cause ? "idle" : "busy", percent(left), percent(part.share),
        tooltip(name, {{"in a mean step", format_duration(part.time)}, {"share", share}}),
        escaped(part_label(share, name, part.share)));
    left += part.share;
  }
  return fmt::format(R"(<span>Mean step</span><svg class="boxes" height="26">{}</svg>)", boxes);
}

}  // namespace

std::string step_chart(const Trace& trace, const Analysis& analysis) {
  if (analysis.steps.loops.empty()) return {};
  const Loop& loop = slowest_loop(analysis.steps);
  const std::span<const Step> steps = loop.steps;
  const std::size_t each = (steps.size() + kMostStepBars - 1) / kMostStepBars;
  const auto all = static_cast<double>(steps.size());
  // One very long step, as in warm-up, would flatten the rest.
  const auto median = static_cast<double>(loop.median);
  const double top = std::min(1.1 * static_cast<double>(loop.longest), 4 * median);
  std::string bars;
  bool any_cut = false;
  for (std::size_t first = 0; first < steps.size(); first += each) {
    const auto group = steps.subspan(first, std::min(each, steps.size() - first));
    const Step& step = *std::ranges::max_element(group, {}, &Step::own);
    const auto bar = [&](std::string_view colour, Time time) {
      const double height = std::min(static_cast<double>(time), top);
      return fmt::format(R"(<rect class="{}" y="{}" width="90%" height="100%"/>)", colour,
                         percent(top - height, top));
    };
    any_cut = any_cut || static_cast<double>(step.own) > top;
    bars += fmt::format(
        R"(<svg class="step{}" x="{}" width="{}"{}{}>{}{}</svg>)",
        step.kind == StepKind::kWarmUp ? " warm-up" : "", percent(static_cast<double>(first), all),
        percent(static_cast<double>(group.size()), all), timeline_link(step.span),
        tooltip(fmt::format("{} {}", step_in_words(step.kind), format_count(&step - steps.data())),
                {{"time", format_duration(step.own)}, {"GPU busy", format_duration(step.busy)}}),
        bar(step.kind == StepKind::kSlow ? "slow" : "idle", step.own), bar("busy", step.busy));
  }
  std::vector<Key> keys = {{"busy", "GPU busy"}, {"idle", "GPU idle"}};
  if (loop.slow_count > 0) keys.push_back({"slow", "idle in a slow step"});
  if (loop.warm_up_count > 0) keys.push_back({"busy warm-up", "warm-up"});
  keys.push_back({"median", "median, " + format_duration(loop.median)});
  std::string remarks =
      "Click a step to see it on the timeline. The last one ends with its GPU work.";
  if (analysis.steps.loops.size() > 1)
    remarks += fmt::format(" These are the steps of {}.", trace.processes[loop.process].label);
  if (each > 1) remarks += fmt::format(" Each bar is the longest of {}.", counted(each, "step"));
  if (any_cut) remarks += fmt::format(" Bars are cut at {}.", format_duration(rounded_time(top)));
  return fmt::format(
      R"(<figure><div class="rows">{0}<span>{1}</span><svg height="120">{2})"
      R"(<line class="median" x2="100%" y1="{3}" y2="{3}"/></svg></div>{4}{5}</figure>)",
      mean_step(analysis), counted(steps.size(), "step"), bars, percent(top - median, top),
      legend(keys), note(remarks));
}

}  // namespace gprof::analyzer::html
