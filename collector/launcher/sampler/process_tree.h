// The program and all its descendants, and the parts that their samples go to.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "collector/launcher/sampler/sampled_process.h"

namespace gprof::launcher {

// Its functions throw format::TraceError if a part can't be read or written.
class ProcessTree {
 public:
  ProcessTree(const inject::Settings& settings, SampleFiles& files) : context_{settings, files} {}

  // Finds new processes and threads, and lets go of those that have ended.
  void look_around(pid_t program, std::uint64_t now);
  // Samples the threads that are due, and returns when the next one is.
  std::uint64_t visit(std::uint64_t now, const Pace& pace);
  void write(std::uint64_t now);
  void finish();

  // All but its cpu_share.
  [[nodiscard]] Pace::Load load() const;

 private:
  void look_at(pid_t pid, const std::shared_ptr<SamplePart>& inherited, std::uint64_t now);

  SamplingContext context_;
  std::vector<std::shared_ptr<SamplePart>> parts_;
  std::map<pid_t, SampledProcess> processes_;
  std::set<pid_t> looked_at_;
  std::size_t records_ = 0;
};

}  // namespace gprof::launcher
