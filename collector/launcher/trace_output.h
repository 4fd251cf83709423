// One launcher's share in a trace: making or joining it, and packing what it has recorded.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "collector/format/part_writer.h"
#include "collector/format/permissions.h"
#include "collector/launcher/job.h"
#include "collector/launcher/rank_share.h"
#include "collector/launcher/trace_lock.h"

namespace gprof::launcher {

// These throw Failure or format::TraceError.
class TraceOutput {
 public:
  // With an empty `name`, it picks one after the program. A job whose name is taken picks the next.
  TraceOutput(const std::string& name, bool force, const format::RunInfo& info,
              const std::optional<Job>& job, mode_t widest = format::kAnyMode);
  // Adds a second run to a trace.
  TraceOutput(const std::string& existing, const format::RunInfo& info);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::uint64_t run() const { return run_; }
  // As for format::PartWriter.
  [[nodiscard]] std::string subfolder() const { return rank_ ? rank_->subfolder() : ""; }

  // The launcher's own, until end_run().
  [[nodiscard]] std::filesystem::path part() const { return part_->open_path(); }

  void keep_open(format::OpenParts parts) {
    if (rank_) rank_->keep_open(std::move(parts));
  }
  // As format::read_trace(), but it may leave out what other launchers' programs have recorded.
  void read_processes(const std::function<void(format::PartId, format::Payload&&)>& on_payload,
                      const format::ReadOptions& options);
  // Whether a process has met a GPU, or has said why it could not.
  [[nodiscard]] bool saw_cuda();
  // For the last launcher: whether any lost its recording, or could not write its end.
  [[nodiscard]] bool has_lost_rank() const;
  // For the last launcher: how many ranks of its job may be yet to start.
  [[nodiscard]] int ranks_to_come() const;
  // Whether some launcher's program surely runs.
  [[nodiscard]] bool has_running_launcher() const;
  void add(const format::Payload& payload) { (part_ ? part_ : replay_part_)->write(payload); }

  // For a launcher that will replay. Returns the part that shows it to be at work.
  std::filesystem::path begin_replay_part();
  // Ends the launcher's own part. If it was the last, the trace is whole, whatever happens next.
  void end_run(const format::RunEnd& end);
  // True if this was the last launcher, and the trace is packed.
  bool finish();
  // After a failure: lets the other launchers go on without this one. It does not throw.
  void abandon();
  // For a program that never started, or a trace that was only a means.
  void discard();

 private:
  // What may be done with a name, besides joining our own job's trace there.
  enum class Right { kJoin, kCreate, kReplace };

  bool take(const std::string& name, Right right, const format::RunInfo& info);
  bool close(std::optional<format::PartWriter>& part, bool waits_for_replays);
  bool join_job(TraceLock& lock, const format::RunInfo& info);
  void leave_job();

  const std::optional<Job> job_;
  const mode_t widest_ = format::kAnyMode;
  const bool joins_existing_ = false;
  std::string name_;
  std::filesystem::path path_;
  std::uint64_t run_ = 0;
  std::unique_ptr<RankShare> rank_;  // in a job
  std::optional<format::PartWriter> part_;
  std::optional<format::PartWriter> replay_part_;
  bool is_packed_ = false;
};

}  // namespace gprof::launcher
