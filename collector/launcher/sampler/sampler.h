// Samples the program's threads from outside while it runs, and has its GPUs' state read.
//
// It is a thread of the launcher and not a process of its own, since Yama lets only an ancestor
// read a process's memory. It never stops or signals the program.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <thread>

#include "collector/format/metadata.h"
#include "collector/format/open_parts.h"
#include "collector/inject/settings.h"
#include "collector/launcher/sampler/other_mounts.h"

namespace gprof::launcher {

// Nothing that goes wrong in it is thrown.
class Sampler {
 public:
  struct Result {
    std::optional<format::Notice> failure;  // if sampling ended early
    format::OpenParts parts;                // some that it has read or written
    MountsOfProcesses mounts;
  };

  // `sharers` is how many launchers run on this host.
  Sampler(const inject::Settings& settings, int sharers);
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler() { stop(); }

  void start(pid_t program);
  // Those found so far, for any thread.
  [[nodiscard]] MountsOfProcesses mounts() const;
  // Finishes its parts.
  Result stop();

 private:
  struct Shared;
  static void run(Shared& shared, pid_t program);

  std::shared_ptr<Shared> shared_;  // with the thread, which may be left behind
  std::thread thread_;
};

}  // namespace gprof::launcher
