// A trace, another profiler's file or a folder of those, opened to be read group by group.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "analyzer/load/losses.h"
#include "analyzer/load/rank_files.h"
#include "analyzer/load/records/process_records.h"
#include "collector/format/trace_index.h"

namespace gprof::analyzer {

// One process, or a few that share a GPU or a file, on a time axis of their own.
struct Group {
  Trace trace;
  Losses losses;
};

// These throw format::TraceError, and whatever `progress` throws.
class Recording {
 public:
  Recording(const std::filesystem::path& path, const ReadProgress& progress);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::size_t groups() const { return index_ ? parts_.size() : files_.size(); }
  [[nodiscard]] Group load(std::size_t group, const ReadProgress& progress) const;

  // Loads these groups side by side, with a bounded amount in memory. `digest` runs on the thread
  // that loaded each. What it returns runs on the calling thread, in the groups' order.
  using Digest = std::function<std::function<void()>(std::size_t group, Group loaded)>;
  void for_each(const std::vector<std::size_t>& wanted, const Digest& digest,
                const ReadProgress& progress) const;
  void for_each(const Digest& digest, const ReadProgress& progress) const;

  // Gives a trace made of all the groups its labels and losses.
  void finish(Trace& trace, Losses losses) const;

 private:
  [[nodiscard]] Group load_parts(std::size_t group, const ReadProgress& progress) const;
  [[nodiscard]] std::uint64_t memory_for(std::size_t group) const;

  std::filesystem::path path_;
  std::optional<format::TraceIndex> index_;  // for a trace of ours
  std::vector<std::vector<format::PartId>> parts_;
  std::vector<format::PartId> windows_;  // sorted
  std::map<format::PartId, format::WindowSummary> summaries_;
  std::vector<RankFiles> files_;  // for others
  bool is_folder_ = false;
};

}  // namespace gprof::analyzer
