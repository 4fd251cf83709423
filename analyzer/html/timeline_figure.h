// The timeline: which processes and tracks it shows, and where it opens.
#pragma once

#include <optional>
#include <string>

#include "analyzer/job/job.h"
#include "analyzer/queries/navigation.h"
#include "analyzer/queries/rank_map.h"

namespace gprof::analyzer::html {

class TimelineFigure {
 public:
  // Reads the events of a few of a job's processes again.
  TimelineFigure(const Job& job, const RankMap& ranks);

  // Empty if the trace places no event.
  [[nodiscard]] const std::string& markup() const { return markup_; }
  // The launch that stands for a finding, if that is on it.
  [[nodiscard]] std::optional<Span> moment_of(const Finding& finding) const;

 private:
  [[nodiscard]] const Trace& trace() const { return reread_ ? *reread_ : job_.trace; }

  const Job& job_;
  std::optional<Trace> reread_;
  LaunchIndex launches_;

  std::string markup_;
};

}  // namespace gprof::analyzer::html
