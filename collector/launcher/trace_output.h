// One launcher's share in a trace: making or joining it, and packing it when the last one ends.
#pragma once

#include <filesystem>
#include <optional>

#include "collector/format/part_writer.h"
#include "collector/launcher/job.h"

namespace gprof::launcher {

// These throw Failure or format::TraceError.
class TraceOutput {
 public:
  // With an empty `name`, it picks one after the program.
  TraceOutput(const std::string& name, bool force, const format::RunInfo& info,
              const std::optional<Job>& job);
  // Adds a second run to a trace.
  TraceOutput(const std::string& existing, const format::RunInfo& info);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::uint64_t run() const { return run_; }

  // Whether a process has met a GPU, or has said why it could not.
  [[nodiscard]] bool saw_cuda() const;
  void add(const format::Payload& payload) { part_->write(payload); }

  // True if this was the last launcher, and the trace is packed.
  bool finish(const format::RunEnd& end);
  // For a program that never started.
  void discard();

 private:
  bool take(const std::string& name, bool force, const format::RunInfo& info);
  [[nodiscard]] std::optional<std::uint64_t> run_to_join() const;

  const std::optional<Job> job_;
  const bool joins_existing_ = false;
  std::string name_;
  std::filesystem::path path_;
  std::uint64_t run_ = 0;
  std::size_t earlier_signs_of_cuda_ = 0;  // of the runs that this one joins
  std::optional<format::PartWriter> part_;
};

}  // namespace gprof::launcher
