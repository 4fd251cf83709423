// Chooses which capture to replay next: the one that speaks for the most time that none does yet.
// Times here are weighed by what the launches were for.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "collector/launcher/measure/traced_classes.h"

namespace gprof::launcher {

// One kernel of one capture.
struct Candidate {
  TracedClass* traced = nullptr;
  const store::Capture* capture = nullptr;
  std::size_t position = 0;  // of the capture, in the log
  std::size_t step = 0;
  format::Replay replay;  // until it has run, `own_ns` is the traced time too
  bool was_tried = false;
  bool was_sampled = false;  // for stalls

  [[nodiscard]] const store::Launch& launch() const { return capture->steps[step].launch; }
};

class Plan {
 public:
  // It points into both.
  Plan(std::vector<TracedClass>& classes, const store::Log& log, bool graphs_first);

  [[nodiscard]] std::vector<Candidate>& candidates() { return candidates_; }
  [[nodiscard]] const std::vector<Candidate>& candidates() const { return candidates_; }
  [[nodiscard]] double share_of(std::uint64_t nanoseconds) const;
  // The time that it would speak for.
  [[nodiscard]] static std::uint64_t gain_of(const Candidate& candidate);

  // Those not yet tried that gain anything, the best first.
  std::vector<Candidate*> ranking();
  void note_measured(const Candidate& candidate);

  [[nodiscard]] double measured_share() const { return share_of(measured_ns_); }
  // If so, further launches of a kernel that has been measured are not worth their time.
  [[nodiscard]] bool has_little_left(const std::vector<Candidate*>& ranking) const;
  [[nodiscard]] bool has_measured_kernel_of(const Candidate& candidate) const {
    return measured_.contains({candidate.traced->kernel, candidate.traced->key.code});
  }

 private:
  void add_candidates(TracedClass& traced, const store::Capture& capture, std::size_t position,
                      const std::vector<std::uint64_t>& durations);

  bool graphs_first_;
  std::vector<Candidate> candidates_;
  std::uint64_t total_ns_ = 0;
  std::uint64_t measured_ns_ = 0;
  std::multiset<std::pair<std::string, std::uint32_t>>
      measured_;  // kernels, with their code's checksum
};

}  // namespace gprof::launcher
