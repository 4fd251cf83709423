// Splits a trace of ours into the groups of parts that are read and analysed together.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "collector/format/trace_index.h"

namespace gprof::analyzer {

// A group is a process with its launcher, samples and replays. Processes that share a GPU make one,
// since its idle time is theirs together.
class GroupPlanner {
 public:
  // Whether it needs payloads of that kind. They are few and small.
  static bool wants(std::size_t kind);
  void add(format::PartId id, const format::Payload& payload);

  // At least one, in the order of their first ranks. Each of the index's parts is in one.
  [[nodiscard]] std::vector<std::vector<format::PartId>> groups(
      const format::TraceIndex& index) const;
  // The parts that are windows, in order: those of one process are then in the order of time.
  [[nodiscard]] const std::set<format::PartId>& windows() const { return windows_; }

 private:
  struct Writer {
    int rank = format::kNoRank;
    std::string host;
    std::uint64_t start = 0;
    std::uint32_t pid = 0;
    format::PartId owner = 0;                    // the process that it is about
    std::map<std::uint32_t, std::string> uuids;  // by ordinal
    std::set<std::uint32_t> used;                // ordinals
  };

  std::map<format::PartId, Writer> writers_;
  std::set<format::PartId> windows_;
  bool has_addresses_run_ = false;
};

}  // namespace gprof::analyzer
