// slow-step: a few steps take much longer than the rest.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/model/stacks.h"
#include "analyzer/rules/hold_wording.h"
#include "analyzer/rules/rules.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

// Any machine has a hiccup now and then, and Python a long collection. A file is no such chance.
constexpr std::uint64_t kLeastStepsForAWarning = 2;
constexpr Time kLeastHeldTime = 10'000'000;

// Whether it comes just as the loop takes up other work: a step that it holds up, or the one after,
// launches a shape for the first time. The host then prepares that work, or is between two loops.
bool is_at_a_change(const Trace& trace, const Hold& hold) {
  const std::vector<Step>& steps = hold.loop->steps;
  const auto after = std::ranges::upper_bound(steps, trace.ops[hold.example].span.start - 1, {},
                                              [](const Step& step) { return step.span.start; });
  if (after == steps.begin() || after == steps.end()) return false;
  const Span around{std::prev(after)->span.start, after->span.end};
  std::vector<bool> seen(trace.shapes.size());
  for (const GpuOp& op : trace.ops) {
    if (op.span.start >= around.end) break;
    if (op.kind != OpKind::kKernel || seen[trace.shape_of(op)]) continue;
    if (op.span.start >= around.start) return true;
    seen[trace.shape_of(op)] = true;
  }
  return false;
}

void add_held_steps(const RunFacts& run, std::vector<Finding>& findings) {
  for (const Hold& hold : run.owners.holds) {
    const Time stake = hold.idle + hold.copying;
    const std::optional<Severity> severity = run.severity_in(*hold.loop, stake);
    if (hold.recurs || !severity || stake < kLeastHeldTime) continue;
    const bool may_be_chance =
        hold.steps < kLeastStepsForAWarning && hold.cause != IdleCause::kFile;
    if (may_be_chance && hold.cause == IdleCause::kHostCode && is_at_a_change(run.trace, hold))
      continue;
    Finding& finding =
        findings.emplace_back(finding_at(run, hold, may_be_chance ? Severity::kNote : *severity));
    if (may_be_chance &&
        (severity == Severity::kNote || hold.cause == IdleCause::kGarbageCollection)) {
      finding.may_rise = false;
    }
    const std::string awaited = awaited_in_words(hold);
    const auto each = [&](Time time) {
      return format_duration(time / static_cast<Time>(hold.steps));
    };
    finding.title = fmt::format("in {} the GPU waits {} for {}", counted(hold.steps, "step"),
                                each(stake), awaited);
    finding.message = fmt::format(
        "In {} of {} the GPU had no work and waited for {}, for {}{}.{} The median step takes {}.",
        format_count(hold.steps), counted(hold.loop->count, "steady step"), awaited,
        each(hold.idle), hold.steps > 1 ? " on average" : "",
        hold.copying > 0 ? fmt::format(" This line's copies took another {}.", each(hold.copying))
                         : "",
        format_duration(hold.loop->median));
  }
}

const char* advice_on_more_work(const Trace& trace, Index kernel) {
  if (trace.kernels[kernel].name.starts_with("whole_graph_") &&
      std::ranges::count(trace.notices, "graph-outliers", &format::Notice::code) > 0) {
    return "To see which node of the graph took longer, record with --time-all-nodes.";
  }
  return "If only some steps run this, run it less often. If their inputs are larger, put inputs "
         "of like size in one batch.";
}

// Such work is often meant, as an evaluation is.
void add_busier_steps(const RunFacts& run, std::vector<Finding>& findings) {
  std::map<HostPlace, std::vector<const SlowStep*>> by_line;
  for (const SlowStep& step : run.steps.slow) {
    if (step.kernel != kNone && step.host) by_line[*step.host].push_back(&step);
  }
  for (const auto& [place, steps] : by_line) {
    const SlowStep& worst = *steps.front();
    const auto loop = std::ranges::find_if(run.steps.loops, [&](const Loop& one) {
      return one.gpu == worst.gpu && one.process == worst.process;
    });
    Time more = 0;
    for (const SlowStep* step : steps) add_capped(more, step->more_busy);
    if (loop == run.steps.loops.end() || !run.severity_in(*loop, more)) continue;
    findings.push_back(
        {.title =
             fmt::format("more GPU work in {} of the slowest steps", format_count(steps.size())),
         .message = fmt::format("Step {} took {}, against a median of {}. The GPU worked {} longer "
                                "in it, most of all on {}.",
                                format_count(worst.number), format_duration(worst.own),
                                format_duration(loop->median), format_duration(worst.more_busy),
                                run.trace.kernels[worst.kernel].label),
         .advice = advice_on_more_work(run.trace, worst.kernel),
         .host = place,
         .time_at_stake = more});
  }
}

std::vector<Finding> find_slow_steps(const RunFacts& run) {
  std::vector<Finding> findings;
  add_held_steps(run, findings);
  if (run.steps.is_most_of_run) add_busier_steps(run, findings);
  return findings;
}

}  // namespace

extern const Rule kSlowStepRule = {
    .id = "slow-step", .judge_host = find_slow_steps, .needs = {&Coverage::calls}};

}  // namespace gprof::analyzer
