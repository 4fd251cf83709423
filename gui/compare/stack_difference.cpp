#include "gui/compare/stack_difference.h"

#include "analyzer/present/step_wording.h"
#include "analyzer/queries/step_parts.h"
#include "analyzer/text/units.h"

namespace gprof::gui {
namespace {

analyzer::StackTimes times_of_job(const analyzer::Job& job, bool steady,
                                  const analyzer::Progress& progress) {
  using analyzer::StackScope;
  const StackScope of_job =
      steady ? StackScope::steady(job.trace, job.analysis.steps) : StackScope();
  analyzer::StackTimes times{.steps = steady ? analyzer::steady_steps(job.analysis.steps) : 0};
  const auto add = [&](const analyzer::Trace& group, const analyzer::Renumbering& places,
                       analyzer::Time shift) {
    StackScope scope;
    for (const analyzer::Index gpu : places.gpus) {
      if (steady) scope.spans.push_back(of_job.spans[gpu].shifted(-shift));
    }
    std::vector<std::optional<analyzer::Time>> medians;
    medians.reserve(places.shapes.size());
    for (const analyzer::Index shape : places.shapes) {
      medians.push_back(job.analysis.shape_medians[shape]);
    }
    times.add(group, medians, scope);
  };
  analyzer::for_each_group(job, add, progress);
  return times;
}

}  // namespace

StackDifference compare_stacks(const analyzer::Job& before, const analyzer::Job& after,
                               const analyzer::Progress& progress) {
  for (const analyzer::Job* job : {&before, &after}) {
    const std::string why = analyzer::why_no_stacks(job->trace);
    if (why.empty()) continue;
    return {nullptr,
            "Stacks are not compared. " + job->trace.path.filename().string() + ": " + why + "."};
  }
  const bool steady = leads_with_steps(before.analysis) && leads_with_steps(after.analysis);
  const std::string part =
      steady ? "the means of " + analyzer::format_count(before.analysis.steps.count) + " and " +
                   analyzer::counted(after.analysis.steps.count, "steady step")
             : "the whole runs";
  return {std::make_shared<const analyzer::StackTimes>(analyzer::difference(
              times_of_job(before, steady, progress), times_of_job(after, steady, progress))),
          part + "; red took longer after, blue less; a box is as wide as both runs' time"};
}

}  // namespace gprof::gui
