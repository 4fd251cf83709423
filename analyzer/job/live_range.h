// One NVTX range of a process that is still running and being recorded, such as a notebook's cell.
#pragma once

#include <string>

#include "analyzer/job/job.h"

namespace gprof::analyzer {

struct LiveRange {
  std::uint32_t pid = 0;
  std::string name;
  std::size_t number = 0;   // among that process's ranges of this name, from 0
  bool is_measured = true;  // else it is shown as a run with --mode trace
};

// Code that is in no file. It is shown as `label` in place of `path`.
struct UnfiledSource {
  std::string path;
  std::string label;
  std::string text;
};

// The range's stretch, up to the end of the GPU work that was begun in it. Nothing if the trace
// does not have the range's end yet. Its process counts as finished once every launch in it is
// there.
std::optional<Job> analyze_live_range(const std::filesystem::path& path, const LiveRange& range,
                                      const std::vector<UnfiledSource>& sources,
                                      const Progress& progress = {});

}  // namespace gprof::analyzer
