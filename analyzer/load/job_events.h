// Moves events between a job's trace and its groups'.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/load/recording.h"
#include "analyzer/model/renumbering.h"

namespace gprof::analyzer {

// Where a job's groups lie in its trace.
struct JobLayout {
  std::vector<Renumbering> groups;
  std::vector<Time> shifts;    // for each process, from its group's time axis to the job's
  std::optional<Span> chosen;  // on the job's
};

// Leaves the tables that a job always has.
void drop_events(Trace& trace);

// Keeps of a group's events those in the layout's chosen stretch, if it has one.
void keep_chosen(const JobLayout& layout, std::size_t group, Trace& trace);

// Reads the groups that have any of the `wanted` processes again.
void visit_groups(const Recording& recording, const JobLayout& layout,
                  const std::vector<bool>& wanted, const GroupVisitor& visit,
                  const ReadProgress& progress);

// Reads the events of the `wanted` processes into a job's trace that has none.
void load_events(const Recording& recording, const JobLayout& layout,
                 const std::vector<bool>& wanted, Trace& job, const ReadProgress& progress);

}  // namespace gprof::analyzer
