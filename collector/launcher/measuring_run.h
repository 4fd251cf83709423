// One launcher's measuring: the store that its program captures into, and when to replay from it.
#pragma once

#include "collector/launcher/kept_launches.h"
#include "collector/launcher/measure/measurer.h"
#include "collector/launcher/options.h"
#include "collector/launcher/system/child_process.h"
#include "collector/launcher/trace_output.h"

namespace gprof::launcher {

// It does nothing where the options allow no measuring, but say so in the trace.
class MeasuringRun {
 public:
  // It puts the store into `settings`, and writes to `output` what it finds of the launches in
  // `traced`.
  MeasuringRun(const Options& options, inject::Settings& settings, TraceOutput& traced,
               TraceOutput& output, const std::optional<Job>& job, Supervisor& supervisor);

  // While the program runs: answers --measure-now.
  void serve_request();
  // Throws format::TraceError.
  void after_program(const Ending& ending);
  [[nodiscard]] bool failed_to_keep() const { return failed_to_keep_; }

 private:
  bool may_measure(const Options& options);
  void explain(const Reason& reason);
  void measure(const Occasion& occasion);

  const std::vector<const char*> wanted_;
  const inject::Nanoseconds budget_;
  const bool is_job_;
  const Keeping keeping_;
  const ReadProcesses read_processes_;
  TraceOutput& output_;
  Supervisor& supervisor_;
  std::optional<store::StoreOwner> store_;
  std::optional<Measurer> measurer_;
  std::filesystem::path replay_part_;
  bool failed_to_keep_ = false;
};

}  // namespace gprof::launcher
