// Turns NVTX calls into ranges.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "analyzer/model/events.h"

namespace gprof::analyzer {

// Pairs the calls of one process. Times pass through unjudged.
class RangePairer {
 public:
  // `opened` is the call as a range of no length. Each thread's calls must come in order.
  void add(format::MarkerKind kind, std::uint64_t range_id, Range opened);

  // No end will come for the ranges that are open now.
  void leave_open();

  // A category may get its name after its first use.
  void name_categories();

  [[nodiscard]] std::uint64_t unmatched_ends() const {
    return unmatched_pops_ + early_ends_.size();
  }

  std::vector<Range> ranges;

 private:
  void close(std::size_t range, Time time);

  std::unordered_map<std::uint64_t, std::vector<std::size_t>> stacks_;  // by thread and domain
  std::unordered_map<std::uint64_t, std::size_t> started_;              // by range id
  // Another thread's end can be stored before the start.
  std::unordered_map<std::uint64_t, Time> early_ends_;
  std::unordered_map<std::uint64_t, Index> category_names_;  // by domain and category
  std::uint64_t unmatched_pops_ = 0;
};

}  // namespace gprof::analyzer
