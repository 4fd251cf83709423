// starved-by-host: in step after step, the GPU waits for one piece of host code.
#include <fmt/format.h>

#include "analyzer/model/stacks.h"
#include "analyzer/rules/hold_wording.h"
#include "analyzer/rules/rules.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

std::vector<Finding> find_starved_by_host(const RunFacts& run) {
  std::vector<Finding> findings;
  for (const Hold& hold : run.owners.holds) {
    const std::optional<Severity> severity = run.severity_in(*hold.loop, hold.idle);
    if (!hold.recurs || !severity) continue;
    Finding& finding = findings.emplace_back(finding_at(run, hold, *severity));
    const std::string awaited = awaited_in_words(hold);
    finding.title =
        fmt::format("the GPU waits for {}, {}", awaited, run.cost_in(*hold.loop, hold.idle));
    finding.message =
        fmt::format("In {} of {} the GPU had no work and waited for {}, for {} in all.",
                    format_count(hold.steps), counted(hold.loop->count, "steady step"), awaited,
                    format_duration(hold.idle));
    if (const std::optional<HostPlace> wait = user_place(run.trace, hold.after_wait)) {
      finding.message += fmt::format(
          " Nothing is queued meanwhile, since {} has waited for it all.", place_in_words(*wait));
      if (wait != finding.host) finding.related.push_back(*wait);
    }
  }
  return findings;
}

}  // namespace

extern const Rule kStarvedByHostRule = {
    .id = "starved-by-host", .judge_host = find_starved_by_host, .needs = {&Coverage::calls}};

}  // namespace gprof::analyzer
