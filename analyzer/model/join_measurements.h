// Ties a part's measurements, and its reasons for taking none, to its launches.
#pragma once

#include <map>
#include <string>

#include "analyzer/model/part.h"

namespace gprof::analyzer {

// Fills Trace::sources, keeping one copy of a file that several parts hold.
class SourceStore {
 public:
  explicit SourceStore(Trace& trace) : trace_(trace) {}

  // The parts must stay where they are.
  void add(const std::vector<Part>& parts);

  // The file as that part stored it, else as any part did, else with no text.
  Index find(const Part& part, Index path);

  // Whether there is room for another copy of a graph's counts. A small file could ask for
  // millions.
  bool may_copy(const SourceSample& sample);

 private:
  Trace& trace_;
  std::map<std::pair<const Part*, Index>, Index> by_part_;
  std::multimap<Index, Index> by_path_;
  std::size_t copied_bytes_ = 0;
};

// With no `launch`. It has no instructions if any was lost.
SourceSample take_source_sample(Part& part, const format::SourceMeasurement& measurement,
                                SourceStore& sources);

// The part's process and configs must be the trace's last. Its ops must be in start order and not
// yet linked to their calls.
void join_measurements(Part& part, Trace& trace, SourceStore& sources);

// For a launcher's part.
void take_run_skips(const Part& part, Trace& trace);

// For any part, a launcher's too.
void take_disassemblies(Part& part, Trace& trace);

}  // namespace gprof::analyzer
