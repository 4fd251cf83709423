#include "analyzer/job/remote.h"

#include <numeric>
#include <stdexcept>

#include "analyzer/job/summary_bytes.h"

namespace gprof::analyzer {

std::string summarize_remotely(const Recording& recording, std::size_t group) {
  if (group >= recording.groups()) throw std::out_of_range("the trace has no such group");
  Group loaded = recording.load(group, reporting_to({}));
  if (recording.groups() == 1) recording.finish(loaded.trace, std::exchange(loaded.losses, {}));
  return to_bytes(summarize_group(std::move(loaded)));
}

RemoteJob::RemoteJob(const std::filesystem::path& path)
    : source_(std::make_shared<JobSource>(path, reporting_to({}))),
      job_{.source = source_},
      merger_(*source_, job_) {}

void RemoteJob::add(std::string_view summary) {
  GroupSummary next = summary_from_bytes(summary);
  if (recording().groups() > 1) return merger_.add(std::move(next));

  const Trace& trace = job_.trace = std::move(next.group.trace);
  source_->layout = {{Renumbering::unchanged(trace)}, std::vector<Time>(trace.processes.size())};
  CollectiveMatcher matcher;
  matcher.add(trace, std::exchange(next.summary.participants, {}), source_->layout.groups[0]);
  job_.analysis = analyze(trace, std::move(next.summary), matcher.finish(trace));
}

Job RemoteJob::finish() {
  if (source_->layout.groups.size() != recording().groups())
    throw std::logic_error("a group's summary is missing");
  if (recording().groups() > 1) merger_.finish();
  return std::move(job_);
}

// with_events() would lack what another profiler's tables state about each row.
std::shared_ptr<const Job> with_only_group_loaded(std::shared_ptr<const Job> job) {
  const auto& [recording, layout] = *job->source;
  if (recording.groups() > 1 || job->loaded.size() == job->trace.processes.size()) return job;
  Group only = recording.load(0, reporting_to({}));
  layout.groups.front().require_fit(only.trace, recording.path());
  recording.finish(only.trace, std::move(only.losses));
  std::vector<Index> all(only.trace.processes.size());
  std::iota(all.begin(), all.end(), 0);
  return std::make_shared<Job>(Job{std::move(only.trace), job->analysis, all, job->source});
}

}  // namespace gprof::analyzer
