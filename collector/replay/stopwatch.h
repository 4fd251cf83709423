// Times a replay with no instrument on.
#pragma once

#include "collector/replay/stage.h"

namespace gprof::replay {

// Throws std::runtime_error.
class Stopwatch {
 public:
  explicit Stopwatch(Stage& stage);

  // With warm and cold caches, and its output.
  Reply time(const Request& request);
  // It needs CUPTI.
  Reply tracing_cost(const Request& request);

 private:
  std::int64_t between_events(const Request& request, bool cold, const std::function<void()>& work);
  std::int64_t around_nothing(const Request& request);
  std::int64_t time_once(const Request& request, bool cold);

  Stage& stage_;
  CUevent start_ = nullptr;
  CUevent end_ = nullptr;
  std::optional<std::int64_t> own_time_;  // of the events
};

}  // namespace gprof::replay
