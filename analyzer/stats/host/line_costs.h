// Works out what each of the user's lines costs, and adds that up over a job's ranks.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "analyzer/stats/host/host_lines.h"
#include "analyzer/stats/host/idle_slices.h"

namespace gprof::analyzer {

// `steady` has each GPU's steady steps. Empty without stacks or samples. O(events).
HostLines host_lines(const Trace& trace, const FrameFacts& frames, const IdleSlices& slices,
                     const std::vector<SpanSet>& steady);

class HostLinesSum {
 public:
  // `shapes` gives the job's number for each of the group's.
  void add(const HostLines& group, const std::vector<Index>& shapes);
  HostLines finish();

 private:
  HostLines sum_;
  std::map<std::tuple<std::string, std::uint32_t, std::string>, Index> lines_;
  std::vector<LineCosts> largest_;  // for each line, in any one group
  std::map<std::pair<Index, Index>, std::size_t> shapes_;
};

// The line with most time among the launches of those shapes, or null. O(HostLines::shapes).
template <class Wanted>
const ShapeLine* main_line(const HostLines& host, Wanted is_wanted) {
  std::map<Index, Time> times;
  const ShapeLine* most = nullptr;
  for (const ShapeLine& one : host.shapes) {
    if (!is_wanted(one.shape)) continue;
    add_capped(times[one.line], one.time);
    if (most == nullptr || times[one.line] > times[most->line]) most = &one;
  }
  return most;
}

}  // namespace gprof::analyzer
