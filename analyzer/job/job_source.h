// What a Job reads its events from again, and how the summaries of its groups become that Job.
#pragma once

#include <vector>

#include "analyzer/job/job.h"
#include "analyzer/job/summary_sum.h"
#include "analyzer/load/catalog.h"
#include "analyzer/load/job_events.h"
#include "analyzer/stats/ranks/matcher.h"

namespace gprof::analyzer {

struct JobSource {
  JobSource(const std::filesystem::path& path, const ReadProgress& progress)
      : recording(path, progress) {}

  Recording recording;
  JobLayout layout;
};

// A group without its events, and all that was needed of them.
struct GroupSummary {
  Group group;
  Summary summary;
};

GroupSummary summarize_group(Group group);

// Fills in `job`, and the layout of `source`, for a recording of several groups.
class JobMerger {
 public:
  JobMerger(JobSource& source, Job& job)
      : source_(source), job_(job), catalog_(job.trace), sum_(job.trace, catalog_.texts()) {}

  // In the groups' order.
  void add(GroupSummary next);
  // For a stretch, `clocks` are those of the whole run.
  void finish(std::optional<Span> chosen = {}, const std::vector<Clock>& clocks = {});

 private:
  JobSource& source_;
  Job& job_;
  Catalog catalog_;
  SummarySum sum_;
  CollectiveMatcher matcher_;
  Losses losses_;
};

// For a job that is one group, whose trace is finished: it keeps the events.
void analyze_only_group(JobSource& source, Job& job, std::optional<Span> stretch);

}  // namespace gprof::analyzer
