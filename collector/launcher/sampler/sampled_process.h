// One process below the launcher. It is sampled once it records a part, or an ancestor does.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collector/launcher/sampler/sampled_thread.h"

namespace gprof::launcher {

// What all sampled processes share.
struct SamplingContext {
  const inject::Settings& settings;
  SampleFiles& files;
  Binaries binaries;
  GpuMonitor monitor{settings};
};

class SampledProcess {
 public:
  SampledProcess(pid_t pid, SamplingContext& context) : pid_(pid), context_(context) {}

  // Catches up with its threads, and returns its children. Nothing once it has ended, or has
  // become another program. `inherited` is the part of its nearest recorded ancestor.
  std::optional<std::vector<pid_t>> look_around(const std::shared_ptr<SamplePart>& inherited,
                                                std::uint64_t now);

  // Samples the threads that are due, and returns when the next one is.
  std::uint64_t visit(std::uint64_t now, const Pace& pace);
  void flush(std::uint64_t now);
  // Hands the part all that is left.
  void stop();

  [[nodiscard]] const std::shared_ptr<SamplePart>& part() const { return part_; }
  [[nodiscard]] bool is_recorded() const { return is_recorded_; }
  void count_threads(Pace::Load& load) const;

 private:
  struct Thread {
    pid_t own_id = 0;  // as it knows itself, and so as the collector and Python know it
    std::uint64_t first_seen = 0;
    std::uint64_t next_naming = 0;
    std::string name;
    std::optional<SampledThread> sampled;
  };

  void list_threads(const std::vector<pid_t>& ids, std::uint64_t now);
  void look_for_own_part(std::uint64_t now);
  void sample_into(std::shared_ptr<SamplePart> part);
  void name_thread(pid_t id, const Thread& thread);
  [[nodiscard]] pid_t recorded_id(pid_t id, const Thread& thread) const {
    return is_recorded_ ? thread.own_id : id;
  }

  pid_t pid_;
  SamplingContext& context_;
  std::optional<std::string> start_vector_;  // /proc/PID/auxv, which every exec changes
  std::uint64_t next_part_search_ = 0;
  bool is_recorded_ = false;
  bool has_inner_ids_ = inner_id_of(pid_, pid_).has_value();
  std::shared_ptr<SamplePart> part_;
  std::optional<StackReader> stacks_;
  std::map<pid_t, Thread> threads_;
};

}  // namespace gprof::launcher
