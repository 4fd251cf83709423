// One launch of a graph whose nodes were timed, as the pattern for launches in which they were not.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "collector/format/records.h"

namespace gprof::inject {

class GraphSample {
 public:
  struct Kernel : format::KernelRecord {
    format::LaunchShape launch;
  };
  using Node = std::variant<Kernel, format::CopyRecord, format::MemsetRecord>;

  // Each has its times.
  explicit GraphSample(std::vector<Node> nodes);

  // For how long any node ran, and that with a usual gap wherever none did.
  [[nodiscard]] std::uint64_t busy_ns() const { return busy_ns_; }
  [[nodiscard]] std::uint64_t usual_ns() const { return busy_ns_ + gaps_ * usual_gap_ns_; }
  // By how much a launch of that length differs from this one. 0 if it is much the same.
  [[nodiscard]] std::uint64_t misfit_of(std::uint64_t duration) const;

  // The nodes of another launch, which fill its time. Timing them widens the gaps between them, so
  // those give way first, and the durations are scaled only beyond that. With no `end`, the nodes
  // have no times either.
  [[nodiscard]] std::vector<Node> nodes_of(std::uint32_t correlation, std::uint64_t start,
                                           std::uint64_t end) const;
  // The same for a launch that this is no pattern for. Each node is only a moment, just before it.
  [[nodiscard]] std::vector<Node> moments_of(std::uint32_t correlation, std::uint64_t start) const;

 private:
  struct Place {
    std::uint64_t busy_before_ns = 0;
    std::uint64_t gaps_before = 0;
  };

  std::vector<Node> nodes_;
  std::vector<Place> places_;  // for each node
  std::uint64_t busy_ns_ = 0;
  std::uint64_t gaps_ = 0;
  std::uint64_t usual_gap_ns_ = 0;  // the median: the host may have held the GPU up in a few
};

}  // namespace gprof::inject
