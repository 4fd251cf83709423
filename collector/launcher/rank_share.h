// One rank's share in its job's trace. It has a folder of its own for its parts, and appends them
// to the trace itself, so that it never looks at another rank's files.
#pragma once

#include <dirent.h>

#include <memory>
#include <optional>

#include "collector/format/growing_trace.h"
#include "collector/format/reader.h"
#include "collector/launcher/job.h"
#include "collector/launcher/job_presence.h"

namespace gprof::launcher {

// What takes a GrowingTrace needs the TraceLock. The functions throw format::TraceError.
class RankShare {
 public:
  // Nothing if the trace is another job's.
  static std::unique_ptr<RankShare> join(const std::filesystem::path& path,
                                         format::GrowingTrace& trace, const Job& job,
                                         const format::RunInfo& info);

  // Where its parts go, below TRACE.parts.
  [[nodiscard]] std::string subfolder() const;
  // As of its last turn.
  [[nodiscard]] const format::JobRoster& roster() const { return roster_; }

  // Spares opening them again.
  void keep_open(format::OpenParts parts);
  // Reads the parts of its own processes, as format::read_trace() reads all.
  void read_processes(const std::function<void(format::PartId, format::Payload&&)>& on_payload,
                      const format::ReadOptions& options);

  // Appends its parts that are done, and goes on to replay. `finished` is one of them.
  void end_program(format::GrowingTrace& trace, std::unique_ptr<format::File> finished);
  // Appends the rest. True if it was the last rank at work.
  bool leave(format::GrowingTrace& trace, std::unique_ptr<format::File> finished);
  // Leaves its parts for the last rank to append. It needs the TraceLock.
  void give_up();
  [[nodiscard]] bool left_others_at_work() const { return left_others_at_work_; }

 private:
  RankShare(const std::filesystem::path& path, std::uint64_t run);

  std::vector<std::filesystem::path> own_parts();

  const std::filesystem::path path_;
  const std::uint64_t run_;
  const std::filesystem::path folder_;
  std::unique_ptr<DIR, int (*)(DIR*)> listing_;
  format::OpenParts open_;
  std::optional<JobPresence> presence_;
  format::JobRoster roster_;
  bool left_others_at_work_ = false;
  format::GrowingTrace::Stretch appended_;  // when its program ended
};

}  // namespace gprof::launcher
