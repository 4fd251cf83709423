// Spends the budget on one model of GPU: which pass runs on which capture, and in what order.
#pragma once

#include "collector/launcher/measure/job_sharing.h"
#include "collector/launcher/measure/passes.h"
#include "collector/launcher/measure/progress_line.h"

namespace gprof::launcher {

// The functions throw Stopped and format::TraceError.
class Schedule {
 public:
  struct Tools {
    const MeasureOptions& options;
    Plan& plan;
    Instruments& instruments;
    ResultWriter& results;
    JobSharing& job;
    Deadline& deadline;
    Reasons& reasons;
    ProgressLine& progress;
  };

  Schedule(const Tools& tools, std::string gpu_model);

  // Finds the kernel behind a fault, among the captures of the launches that it may have been.
  void blame(format::PartId process, const format::KernelFault& fault, const store::Log& log);
  // `on_measured` gets each candidate that now speaks for its launches.
  void measure(const std::function<void(const Candidate&)>& on_measured);

 private:
  void take_first_passes(const std::function<void(const Candidate&)>& on_measured);
  void take_further_passes();
  bool take(Candidate& candidate);
  void read_counters_ahead(const std::vector<Candidate*>& ranking);
  std::vector<Candidate*> choose_for_stalls();
  void sample_stalls(std::vector<Candidate*> candidates);
  void leave_out(Candidate& candidate, const Reason& reason);

  const Tools tools_;
  const std::string gpu_model_;
  Passes passes_;
  std::vector<Passes::Measured> measured_;
};

}  // namespace gprof::launcher
