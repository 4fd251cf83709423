// Adds up the summaries of a job's groups of processes.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include "analyzer/model/renumbering.h"
#include "analyzer/model/stacks.h"
#include "analyzer/stats/host/line_costs.h"
#include "analyzer/summary.h"

namespace gprof::analyzer {

class SummarySum {
 public:
  // `job` and `texts` are those of the catalog that gives the places.
  SummarySum(const Trace& job, TextTable& texts) : job_(job), texts_(texts) {}

  // All but its participants.
  void add(const Trace& group, Summary summary, const Renumbering& places);
  // `shifts` moves each process's times to the job's axis.
  Summary finish(const std::vector<Time>& shifts);

 private:
  void add_times(const Trace& group, const Summary& summary, const Renumbering& places);
  void add_launches(LaunchTotals launches, const Renumbering& places);
  void add_activity(const Trace& group, const Summary& summary);
  void add_findings(std::vector<Finding> findings, const Renumbering& places);
  void finish_findings();

  struct Occurrences {
    Finding worst;
    std::optional<Time> stake;
    Index groups = 0;
  };

  const Trace& job_;
  TextTable& texts_;
  Summary sum_;
  Index groups_ = 0;  // with GPU work
  std::map<std::tuple<Index, std::uint64_t, bool, SetApart>, std::size_t>
      classes_;  // by shape and arguments
  std::map<std::tuple<Index, Index, bool>, RangeTotal> ranges_;
  OutsideRanges outside_;
  HostLinesSum host_;
  std::map<std::pair<std::string_view, HostPlace>, Occurrences> findings_;  // by rule and line
};

// Moves a place from its group's time axis to the job's.
void shift_place(const Trace& job, const std::vector<Time>& shifts, OpPlace& place);

}  // namespace gprof::analyzer
