// Only one process can hold a GPU's counters. Live sampling gives way to any replay on this host,
// also to another run's, since that could not measure at all without them.
//
// A claim is a socket's name, which needs no file, and ends with its process.
#pragma once

#include <chrono>
#include <string>

namespace gprof::cuda {

class CounterClaim {
 public:
  explicit CounterClaim(const std::string& uuid);
  CounterClaim(const CounterClaim&) = delete;
  CounterClaim& operator=(const CounterClaim&) = delete;
  ~CounterClaim();

  // False if another of our processes has them.
  bool take_for_sampling();
  // Waits for a replay to ask for them: up to `time`, or until `other` can be read.
  [[nodiscard]] bool is_asked_for(std::chrono::milliseconds time, int other) const;

  // Waits, though not for long, until a sampling process has let go.
  void take_for_replays();

 private:
  std::string name_;
  int socket_;
};

}  // namespace gprof::cuda
