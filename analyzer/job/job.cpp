#include "analyzer/job/job.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "analyzer/job/job_source.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr double kIndexingShare = 0.03;  // of the time

Span within_run(const Trace& trace, Span stretch) {
  if (trace.is_untimed() || !trace.has_true_starts() || trace.has_only_totals())
    throw std::invalid_argument(
        "no stretch can be chosen: this file does not say when its work ran");
  if (stretch.start >= trace.duration)
    throw std::invalid_argument("the stretch begins after the run, which lasts " +
                                format_duration(trace.duration));
  return {stretch.start, std::min(stretch.end, trace.duration)};
}

void analyze_alone(JobSource& source, Job& job, const ReadProgress& progress,
                   std::optional<Span> stretch) {
  Group only = source.recording.load(0, progress);
  job.trace = std::move(only.trace);
  source.recording.finish(job.trace, std::move(only.losses));
  analyze_only_group(source, job, stretch);
}

// For a stretch, `whole` has the layout and `clocks` the clocks of the whole run.
void analyze_groups(JobSource& source, Job& job, const ReadProgress& progress,
                    const JobLayout& whole = {}, const std::vector<Clock>& clocks = {}) {
  JobMerger merger(source, job);
  source.recording.for_each(
      [&](std::size_t position, Group loaded) {
        keep_chosen(whole, position, loaded.trace);
        return [&, next = std::make_shared<GroupSummary>(summarize_group(std::move(loaded)))] {
          merger.add(std::move(*next));
        };
      },
      progress);
  merger.finish(whole.chosen, clocks);
}

// Where each rank lies on the job's time axis is known only once their clocks are aligned.
void analyze_stretch_of_groups(JobSource& source, Job& job, const ReadProgress& progress,
                               Span stretch) {
  constexpr double kHalf = 0.5;
  Job whole;
  analyze_groups(source, whole, within(progress, 0, kHalf));
  JobLayout layout = std::exchange(source.layout, {});
  layout.chosen = within_run(whole.trace, stretch);
  analyze_groups(source, job, within(progress, kHalf, 1), layout,
                 whole.analysis.collectives.clocks);
}

}  // namespace

GroupSummary summarize_group(Group group) {
  Summary summary = summarize(group.trace);
  drop_events(group.trace);
  return {std::move(group), std::move(summary)};
}

void JobMerger::add(GroupSummary next) {
  const Trace& group = next.group.trace;
  const Renumbering& places = source_.layout.groups.emplace_back(catalog_.add(group));
  losses_.add(next.group.losses);
  matcher_.add(group, next.summary.participants, places);
  sum_.add(group, std::move(next.summary), places);
}

void JobMerger::finish(std::optional<Span> chosen, const std::vector<Clock>& clocks) {
  source_.recording.finish(job_.trace, std::move(losses_));

  Collectives collectives = matcher_.finish(job_.trace);
  if (clocks.size() == collectives.clocks.size()) collectives.clocks = clocks;
  job_.trace.chosen = source_.layout.chosen = chosen;
  std::vector<Time> corrections;
  corrections.reserve(collectives.clock_of_process.size());
  for (const Index clock : collectives.clock_of_process)
    corrections.push_back(collectives.clocks[clock].offset);
  const std::vector<Time>& shifts = source_.layout.shifts = catalog_.set_time_axis(corrections);
  for (CollectiveTotal& total : collectives.totals) shift_place(job_.trace, shifts, total.example);
  for (Lateness& rank : collectives.ranks) shift_place(job_.trace, shifts, rank.example);
  job_.analysis = analyze(job_.trace, sum_.finish(shifts), std::move(collectives));
}

void analyze_only_group(JobSource& source, Job& job, std::optional<Span> stretch) {
  source.layout = {{Renumbering::unchanged(job.trace)},
                   std::vector<Time>(job.trace.processes.size())};
  if (stretch) source.layout.chosen = within_run(job.trace, *stretch);
  keep_chosen(source.layout, 0, job.trace);
  job.analysis = analyze(job.trace);
  job.loaded.resize(job.trace.processes.size());
  std::iota(job.loaded.begin(), job.loaded.end(), 0);
}

Job analyze_job(const std::filesystem::path& path, const Progress& progress,
                std::optional<Span> stretch) {
  const ReadProgress all = reporting_to(progress);
  const auto source = std::make_shared<JobSource>(path, within(all, 0, kIndexingShare));
  Job job{.source = source};
  const ReadProgress rest = within(all, kIndexingShare, 1);
  if (source->recording.groups() == 1) {
    analyze_alone(*source, job, rest, stretch);
  } else if (stretch) {
    analyze_stretch_of_groups(*source, job, rest, *stretch);
  } else {
    analyze_groups(*source, job, rest);
  }
  all(1);
  return job;
}

Trace with_events(const Job& job, const std::vector<Index>& processes, const Progress& progress) {
  Trace trace = job.trace;
  if (processes == job.loaded) return trace;
  std::vector<bool> wanted(trace.processes.size());
  for (const Index process : processes) wanted.at(process) = true;
  drop_events(trace);
  load_events(job.source->recording, job.source->layout, wanted, trace, reporting_to(progress));
  return trace;
}

Job load_whole_job(const std::filesystem::path& path, const Progress& progress) {
  Job job = analyze_job(path, progress);
  load_every_process(job, progress);
  return job;
}

void load_every_process(Job& job, const Progress& progress) {
  std::vector<Index> all(job.trace.processes.size());
  std::iota(all.begin(), all.end(), 0);
  if (all != job.loaded) job.trace = with_events(job, all, progress);
  job.loaded = std::move(all);
}

void for_each_group(const Job& job, const GroupVisitor& visit, const Progress& progress) {
  const JobLayout& layout = job.source->layout;
  if (layout.groups.size() == 1 && job.loaded.size() == job.trace.processes.size()) {
    return visit(job.trace, layout.groups.front(), 0);
  }
  visit_groups(job.source->recording, layout, std::vector<bool>(job.trace.processes.size(), true),
               visit, reporting_to(progress));
}

}  // namespace gprof::analyzer
