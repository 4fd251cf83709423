// What a GPU's idle time is put down to while the host is inside each CUDA call.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyzer/stats/call_kinds.h"
#include "analyzer/stats/host/idle_gaps.h"

namespace gprof::analyzer {

class CallCauses {
 public:
  // O(texts), and O(ops) where a graph is launched.
  explicit CallCauses(const Trace& trace);

  // `call` is in Trace::calls. Nothing for a call that has no cause of its own.
  [[nodiscard]] std::optional<IdleCause> of(const Trace& trace, Index call) const;
  [[nodiscard]] CallKind kind_of(const ApiCall& call) const { return kinds_[call.name]; }

  // CUPTI prepares each timed node anew at each launch, which is most of a large graph's call.
  // `call` may be kNone.
  [[nodiscard]] bool is_slowed_by_tracing(Index call) const {
    return call < nodes_.size() && nodes_[call] == kManyNodes;
  }

 private:
  static constexpr std::uint8_t kManyNodes = 50;

  std::vector<CallKind> kinds_;
  std::vector<std::uint8_t> nodes_;  // for each call, up to kManyNodes; empty without graphs
};

}  // namespace gprof::analyzer
