#pragma once

#include <filesystem>
#include <vector>

namespace gprof::analyzer {

// One for each window of the profiler.
using RankFiles = std::vector<std::filesystem::path>;

// The files of torch.profiler and Nsight Systems in a folder, by rank and then by name. Throws
// format::TraceError if there is none.
std::vector<RankFiles> rank_files(const std::filesystem::path& folder);

}  // namespace gprof::analyzer
