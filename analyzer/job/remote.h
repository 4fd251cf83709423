// Analyses a job's groups in other processes, or on other hosts, with the result of analyze_job().
#pragma once

#include <string>
#include <string_view>

#include "analyzer/job/job_source.h"

namespace gprof::analyzer {

// The worker's part. Only the same build of the analyzer can read these bytes.
std::string summarize_remotely(const Recording& recording, std::size_t group);

// The part of whoever wants the result. The job has no events loaded.
class RemoteJob {
 public:
  explicit RemoteJob(const std::filesystem::path& path);

  [[nodiscard]] const Recording& recording() const { return source_->recording; }
  // Each group's summary, in their order.
  void add(std::string_view summary);
  Job finish();

 private:
  std::shared_ptr<JobSource> source_;
  Job job_;
  JobMerger merger_;
};

// A job of one group with its events loaded, as analyze_job() gives it. Any other stays as it is.
std::shared_ptr<const Job> with_only_group_loaded(std::shared_ptr<const Job> job);

}  // namespace gprof::analyzer
