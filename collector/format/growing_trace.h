// A job's trace, to which each rank appends its own parts, at a cost that does not depend on what
// is there already.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "collector/format/chunk.h"
#include "collector/format/job_roster.h"
#include "collector/format/open_parts.h"

namespace gprof::format {

// Callers take turns, and make a new one for each turn: only opening a file shows what other hosts
// have written to it. Every function throws TraceError.
class GrowingTrace {
 public:
  struct Stretch {
    std::shared_ptr<const File> file;  // can still be read after the turn
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
  };

  // `keep_turn` is called between steps of long work, and throws if the turn is lost.
  GrowingTrace(const std::filesystem::path& trace, std::function<void()> keep_turn);

  [[nodiscard]] const TraceHeader& header() const { return header_; }
  const JobRoster& roster();

  void add_rank(const RunInfo& info);

  // Moves these finished parts into the trace, which gets no more readable than any of them. They
  // are deleted only once it has them, and stay if it fails. `is_last` if no rank is left at work;
  // until then, they also stay if the disk is nearly full.
  Stretch append(const std::vector<std::filesystem::path>& parts, bool is_last,
                 OpenParts open = {});

 private:
  // What ends the trace, and is overwritten by the next chunks.
  struct Index {
    std::uint64_t offset = 0;
    std::uint64_t chunks = 0;
    JobRoster roster;
  };

  Index& index();
  [[nodiscard]] std::optional<Index> find_index() const;
  [[nodiscard]] Index rebuild_index() const;
  void narrow_to(mode_t widest);
  void copy(const File& part);
  void cut_at(std::uint64_t offset);
  void write_index();
  void set_packed(bool packed);

  const std::filesystem::path path_;
  const std::function<void()> keep_turn_;
  std::shared_ptr<File> file_;
  TraceHeader header_;
  std::optional<Index> index_;
  std::uint64_t unsynced_bytes_ = 0;
};

}  // namespace gprof::format
