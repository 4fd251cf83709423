// Takes a GPU's counters when a process of the program first meets it, as counter_wait.h
// describes, and holds them to the end. They are sampled only while bursts are wanted.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collector/inject/settings.h"
#include "collector/launcher/sampler/live_process.h"

namespace gprof::launcher {

// For one thread, which must outlive it. Nothing here waits.
class BurstSources {
 public:
  struct Bursts {
    std::vector<format::LiveSampleRecord> samples;
    std::string problem;  // why no more will come
  };

  explicit BurstSources(const inject::Settings& settings);
  BurstSources(const BurstSources&) = delete;
  BurstSources& operator=(const BurstSources&) = delete;
  ~BurstSources();

  // Returns whether any process is still waiting.
  bool serve_waiting_processes();
  // What has come from each GPU since the last time. `wanted` has UUIDs.
  std::map<std::string, Bursts> take(const std::vector<std::string>& wanted);

 private:
  struct Source {
    std::optional<LiveProcess> process;
    std::vector<format::LiveSampleRecord> samples;  // not yet taken
    std::string problem;
  };
  struct Waiter {
    int socket = -1;
    pid_t process = 0;
    std::chrono::steady_clock::time_point since;
    std::string uuid;  // empty until it has come
  };

  void accept_waiters();
  bool must_wait(Waiter& waiter);
  static void receive(Source& source);

  int listener_;
  std::vector<Waiter> waiters_;
  std::map<std::string, Source> sources_;  // by UUID
};

}  // namespace gprof::launcher
