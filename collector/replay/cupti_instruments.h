// Runs a replay under CUPTI's counters, source counts or stall sampling.
#pragma once

#include <optional>

#include "collector/cuda/counter_session.h"
#include "collector/replay/stage.h"

namespace gprof::replay {

// Each instrument is set up when it is first used. Throws std::runtime_error.
class CuptiInstruments {
 public:
  // Before the driver starts: with no subscriber by then, source counts come back empty.
  static void load(const std::string& library);

  CuptiInstruments(Stage& stage, CUcontext context, std::uint32_t device,
                   std::vector<std::string> metrics);

  Reply counters(const Request& request);
  Reply further_counters(const Request& request);
  Reply source(const Request& request);
  // All three of the tasks for stalls.
  Reply stalls(const Request& request);

 private:
  const std::string& chip();
  cuda::MetricGroup wanted_metrics();
  Reply count_batch(std::span<const Request> requests);
  std::vector<cuda::MetricValues> count_in_one_start(std::span<const Request> requests);

  Stage& stage_;
  CUcontext context_;
  std::uint32_t device_;
  std::vector<std::string> metrics_;
  std::string chip_;
  std::optional<cuda::CounterSession> counters_;
  std::optional<cuda::FurtherGroup> further_;  // what counters_ reads, if not the standard ones
  std::optional<cuda::SourceSession> source_;
  std::optional<StallSession> stalls_;
};

}  // namespace gprof::replay
