// The two replay processes of one GPU, and which of their instruments work on this machine.
#pragma once

#include <map>
#include <memory>

#include "collector/inject/settings.h"
#include "collector/launcher/measure/measure_options.h"
#include "collector/launcher/measure/replay_process.h"

namespace gprof::launcher {

enum class Instrument { kStopwatch, kCounters, kSource, kStalls, kPatches };

// The functions throw Stopped.
class Instruments {
 public:
  Instruments(const inject::Settings& settings, const MeasureOptions& options,
              const store::Process& program, const std::string& gpu, const Deadline& deadline);
  Instruments(const Instruments&) = delete;
  Instruments& operator=(const Instruments&) = delete;
  ~Instruments();

  // Null while it is worth trying.
  [[nodiscard]] const cuda::CounterProblem* given_up(Instrument instrument) const;

  // Sets the counters up, which is slow, and meanwhile the patches.
  void warm_up(std::size_t launches_in_start);
  replay::Reply run(const replay::Request& request);

 private:
  ReplayProcess& process_for(replay::Task task);
  replay::Reply start(ReplayProcess& process);
  bool try_next_cupti();
  void note(Instrument instrument, const cuda::CounterProblem& problem);

  const store::Process& program_;
  const Deadline& deadline_;
  replay::Setup setup_;
  std::vector<std::string> other_cuptis_;
  std::unique_ptr<ReplayProcess> cupti_;
  std::unique_ptr<ReplayProcess> sanitizer_;
  std::map<Instrument, cuda::CounterProblem> given_up_;
  std::map<Instrument, int> failures_;  // negative once it has worked
};

}  // namespace gprof::launcher
