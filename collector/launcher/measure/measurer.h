// Measures the launches that the program's processes have captured.
#pragma once

#include <functional>
#include <map>

#include "collector/launcher/measure/schedule.h"

namespace gprof::launcher {

struct Occasion {
  inject::Nanoseconds time{};      // a hard bound
  inject::Nanoseconds patience{};  // for the job's other processes to leave the GPU
  bool beside_program = false;
  std::function<bool()> may_go_on;
};

// The functions throw format::TraceError.
class Measurer {
 public:
  Measurer(const inject::Settings& settings, const MeasureOptions& options, ResultTarget target,
           ReadProcesses read_processes);

  // For how long capturing has held the program.
  [[nodiscard]] inject::Nanoseconds capture_time() const;

  // A process keeps its own captures within the bound, but only while it lives.
  void keep_within_memory();

  // It may be called again, and then measures what is new. Returns what concerns the whole run.
  std::vector<format::Payload> measure(const Occasion& occasion);
  [[nodiscard]] std::vector<std::filesystem::path> result_parts() const {
    return results_.open_parts();
  }
  format::OpenParts finish() { return results_.finish(); }

 private:
  struct Round;

  void measure_on_each_gpu(Round& round, const Occasion& occasion);
  void recall_earlier_rounds(Round& round);
  void note_problems(Round& round, const Instruments& instruments);
  void explain_the_rest(Round& round, const Reason& ending);

  const inject::Settings& settings_;
  const MeasureOptions& options_;
  const ReadProcesses read_processes_;
  store::OpenStore store_;
  store::Ledger& ledger_;
  ResultWriter results_;
  JobSharing job_;
  std::map<std::pair<std::size_t, std::size_t>, format::Replay> measured_;  // by capture and step
};

}  // namespace gprof::launcher
