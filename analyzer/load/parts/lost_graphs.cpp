#include "analyzer/load/parts/lost_graphs.h"

#include <algorithm>
#include <unordered_set>

#include "analyzer/text/units.h"

namespace gprof::analyzer {

void note_lost_graph_launches(Part& part, const std::vector<std::string>& texts) {
  // The last launches of a process that was killed may lack records in any case.
  if (!part.process_end || !part.faults.empty() ||
      std::ranges::count(part.notices, "whole-graphs", &format::Notice::code) == 0) {
    return;
  }
  std::unordered_set<std::uint32_t> launches;  // by correlation id
  for (const ApiCall& call : part.calls) {
    if (call.result == 0 && texts[call.name] == "cuGraphLaunch") launches.insert(call.correlation);
  }
  for (const GpuOp& op : part.ops) launches.erase(op.call);
  // So may one that was under way as recording was switched.
  if (launches.size() <= part.switches.size()) return;
  part.losses.push_back(
      {0, counted(launches.size(), "launch", "launches") +
              " of graphs gave no record, as happens with CUPTI 13.5 once another "
              "graph is traced whole; --whole-graphs records them all"});
}

}  // namespace gprof::analyzer
