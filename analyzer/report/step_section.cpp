// The steady steps, the slow ones, and a program's other loops.
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "analyzer/present/step_wording.h"
#include "analyzer/present/tables/step_tables.h"
#include "analyzer/report/sections.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kStepsListed = 10;
constexpr std::size_t kLoopsListed = 10;
constexpr std::uint64_t kLeastStepsForDeciles = 10;

void add_slow_steps(Document& page, const Trace& trace, const Analysis& analysis) {
  const Steps& steps = analysis.steps;
  if (steps.slow.empty()) return;
  page.gap();
  page.line("Slow steps, numbered from 0:");
  const std::size_t shown = std::min(steps.slow.size(), kStepsListed);
  for (std::size_t position = 0; position < shown; ++position) {
    const SlowStep& step = steps.slow[position];
    const std::string where =
        steps.loops.size() > 1 ? trace.processes[step.process].label + ": " : "";
    page.paragraph(
        fmt::format("{:>9} at {}  ", format_duration(step.own), format_moment(step.span.start)),
        fmt::format("step {}: {}{}", step.number, where, describe_slowness(trace, step)));
  }
  if (steps.slow_count > shown)
    page.line(fmt::format("  and {} more", format_count(steps.slow_count - shown)));
}

// The ranks of a job have the same ones.
void add_loops(Document& page, const Trace& trace, const Analysis& analysis) {
  const Steps& steps = analysis.steps;
  const Loop& main = steps.loops.front();
  std::vector<std::pair<const Loop*, std::size_t>> loops = {{&main, 0}};  // with their rows
  for (std::size_t position = 0; position < steps.phases.size(); ++position) {
    const Loop& loop = steps.phases[position];
    if (loop.process == main.process && loop.gpu == main.gpu && loop.own >= main.own / 100)
      loops.emplace_back(&loop, steps.loops.size() + position);
  }
  if (loops.size() == 1) return;
  std::ranges::stable_sort(loops, std::greater(), [](const auto& one) { return one.first->busy; });
  const std::size_t more = loops.size() - std::min(loops.size(), kLoopsListed);
  loops.resize(loops.size() - more);
  std::ranges::sort(loops, {}, [](const auto& one) { return one.first->steady.start; });
  const Grid all = grid_of(
      loop_table(trace, analysis).only({"kernel", "start_ns", "count", "median_ns", "busy_share"}));
  Grid grid{all.headings};
  for (const auto& [loop, row] : loops) {
    grid.rows.push_back(all.rows[row]);
    if (loop->kernel == kNone) grid.rows.back().front() = "copies";
  }
  page.gap();
  page.table(std::move(grid));
  if (more > 0) page.line(fmt::format("({} more; --json lists them)", format_count(more)));
}

}  // namespace

void add_step_remarks(Document& page, const Trace& trace, const Analysis& analysis, Length length) {
  const std::size_t lines = length == Length::kFull ? SIZE_MAX : 2;
  page.paragraph("", slow_steps_remark(trace, analysis), lines);
  page.paragraph("", set_apart_remark(trace, analysis), lines);
}

void add_step_section(Document& page, const Trace& trace, const Analysis& analysis) {
  const Steps& steps = analysis.steps;
  if (steps.loops.empty()) return;
  page.section(leads_with_steps(analysis) ? "Steps" : "Steps of the main loop");
  page.line(describe_steps(analysis));
  const bool has_outliers = steps.count >= kLeastStepsForDeciles &&
                            (steps.p10 != steps.shortest || steps.p90 != steps.longest);
  page.paragraph(
      "",
      fmt::format("Each launches {}. They take from {} to {}{}.", counted(steps.launches, "kernel"),
                  format_duration(steps.shortest), format_duration(steps.longest),
                  has_outliers ? fmt::format(", and 80% of them {} to {}",
                                             format_duration(steps.p10), format_duration(steps.p90))
                               : ""));
  page.paragraph("", tensor_remark(analysis));
  page.paragraph("", energy_remark(analysis));
  add_slow_steps(page, trace, analysis);
  add_loops(page, trace, analysis);
}

}  // namespace gprof::analyzer
