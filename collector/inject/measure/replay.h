// Measures a launch by running it again from a copy of device memory.
//
// The program's own launch goes first, untouched: it is timed, shows that the kernel ends, and
// tells what measuring will cost. Memory is saved before it and after it. Each replay starts from
// the first copy, and the second is put back at the end, so the program gets the results of its
// own launch and no other.
#pragma once

#include <functional>
#include <memory>

#include "collector/cuda/checkpoint.h"
#include "collector/inject/measure/readings.h"

namespace gprof::inject {

class Replay final : public Measurement {
 public:
  // `affordable` says what is still needed and fits in the budget. `ruled_out` is set if replay
  // must not be tried again.
  Replay(Tools tools, ShapeEntry& shape, const KernelLaunch& launch,
         std::function<Needs()> affordable, Obstacle& ruled_out);

  std::optional<Reason> finish(bool call_succeeded) override;

 private:
  void take_readings();
  void read_counters(bool with_all_metrics);
  void read_source();
  void rewind();
  void wait_for_replay();
  void put_back(cuda::Checkpoint& results);

  Tools tools_;
  ShapeEntry& shape_;
  const KernelLaunch launch_;
  const ReadLaunch read_;
  const std::function<Needs()> affordable_;
  Obstacle& ruled_out_;
  std::shared_ptr<cuda::Checkpoint> before_;
  std::optional<Reason> failure_;
};

}  // namespace gprof::inject
