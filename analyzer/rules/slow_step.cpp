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

void add_held_steps(const RunFacts& run, std::vector<Finding>& findings) {
  for (const Hold& hold : run.owners.holds) {
    const std::optional<Severity> severity = run.severity_in(*hold.loop, hold.idle);
    if (hold.recurs || !severity || hold.idle < kLeastHeldTime) continue;
    Finding& finding = findings.emplace_back(finding_at(run, hold));
    const std::string awaited = awaited_in_words(hold);
    const std::string each = format_duration(hold.idle / static_cast<Time>(hold.steps));
    finding.severity = hold.steps >= kLeastStepsForAWarning || hold.cause == IdleCause::kFile
                           ? *severity
                           : Severity::kNote;
    finding.title =
        fmt::format("in {} the GPU waits {} for {}", counted(hold.steps, "step"), each, awaited);
    finding.advice = finding.message + (finding.message.empty() ? "" : " ") + advice_on(run, hold);
    finding.message = fmt::format(
        "In {} of {} the GPU had no work and waited for {}, for {}{}. The median step takes {}.",
        format_count(hold.steps), counted(hold.loop->count, "steady step"), awaited, each,
        hold.steps > 1 ? " on average" : "", format_duration(hold.loop->median));
  }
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
         .advice = "If only some steps run this, run it less often. If their inputs are larger, "
                   "put inputs of like size in one batch.",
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
