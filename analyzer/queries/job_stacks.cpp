#include "analyzer/queries/job_stacks.h"

#include "analyzer/present/step_wording.h"
#include "analyzer/queries/step_parts.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {

StackTimes job_stacks(const Job& job, bool steady, const Progress& progress) {
  const StackScope of_job = steady ? StackScope::steady(job.trace, job.analysis.steps)
                                   : StackScope::during(job.trace, job.trace.chosen);
  StackTimes times{.steps = steady ? steady_steps(job.analysis.steps) : 0};
  const auto add = [&](const Trace& group, const Renumbering& places, Time shift) {
    StackScope scope;
    for (const Index gpu : places.gpus) {
      if (of_job.spans.empty()) break;
      // A chosen stretch may begin before this group's own time 0.
      const Span span = of_job.spans[gpu].shifted(-shift);
      scope.spans.push_back(of_job.spans[gpu].valid() && span.end >= 0
                                ? Span{std::max<Time>(span.start, 0), span.end}
                                : Span());
    }
    std::vector<std::optional<Time>> medians;
    medians.reserve(places.shapes.size());
    for (const Index shape : places.shapes) medians.push_back(job.analysis.shape_medians[shape]);
    times.add(group, medians, scope);
  };
  for_each_group(job, add, progress);
  return times;
}

StackDifference difference_of_jobs(const Job& before, const Job& after, const Progress& progress) {
  for (const Job* job : {&before, &after}) {
    const std::string why = why_no_stacks(job->trace);
    if (why.empty()) continue;
    return {nullptr,
            "Stacks are not compared. " + job->trace.path.filename().string() + ": " + why + "."};
  }
  const bool steady = leads_with_steps(before.analysis) && leads_with_steps(after.analysis);
  const std::string part = steady ? "the means of " + format_count(before.analysis.steps.count) +
                                        " and " + counted(after.analysis.steps.count, "steady step")
                                  : "the whole runs";
  return {std::make_shared<const StackTimes>(difference(job_stacks(before, steady, progress),
                                                        job_stacks(after, steady, progress))),
          part + "; red took longer after, blue less; a box is as wide as both runs' time"};
}

}  // namespace gprof::analyzer
