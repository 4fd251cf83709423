// What the ranks' collectives cost, and who kept whom waiting. docs/slow-job.md defines each
// figure.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyzer/model/events.h"

namespace gprof::analyzer {

// The collectives of one kind and size, among one number of ranks. Times are sums over the ranks.
struct CollectiveTotal {
  format::CollectiveKind kind = format::CollectiveKind::kUnknown;
  std::optional<std::uint32_t> ranks;
  std::optional<std::uint64_t> bytes;  // of one
  std::uint64_t launches = 0;
  Time total = 0;
  Time exposed = 0;
  OpPlace example;

  // Of the launches that were matched with another rank's, the time beyond that of the shortest.
  // With ranks missing from the trace, it is only the waiting for those in it.
  std::uint64_t matched_launches = 0;
  Time waiting = 0;
  // Of the collectives that were seen on all their ranks, counting each once.
  std::uint64_t whole = 0;
  Time whole_transfer = 0;
  std::uint64_t whole_launches = 0;

  void add(const CollectiveTotal& more);

  [[nodiscard]] std::optional<Time> known_waiting() const;
  // Known if nearly all its launches were matched on all their ranks.
  [[nodiscard]] std::optional<Time> transfer() const;
  [[nodiscard]] std::optional<double> bus_bandwidth() const;  // in bytes a second
};

// How a rank went from its first collective to its last, which needs no matching. A turn is the
// time between two of them, less what collectives took while nothing computed.
struct Pace {
  std::uint64_t sends = 0;  // and receives
  Time turns = 0;
  Time longest_turns = 0;  // the sum of a few
  Time idle = 0;           // in the turns
  Time pressing_idle = 0;  // in those after which it had no need to wait
};

// How one process on one GPU stood to the others, in the collectives that were matched.
struct Lateness {
  Index process = 0;
  Index gpu = 0;
  Time communicating = 0;  // these two are of all its collectives
  Time exposed = 0;
  bool is_matched = false;
  Time waiting = 0;
  // The rest leave out each series' first collective, in which the ranks' starts meet.
  Time stalled = 0;    // nothing computed; this one is also of those that were not matched
  Time excess = 0;     // how much longer the others waited, on average, than it did
  Time blame = 0;      // how long they waited, on average, where it came last
  Time worst = 0;      // the most of that in one collective
  Time contested = 0;  // all blame in its collectives, whoever got it
  std::uint64_t times_last = 0;
  std::uint64_t collectives = 0;
  std::uint64_t most_peers = 0;
  OpPlace example;  // its launch in the worst, or else any
  Pace pace;
};

// That of one host or, where a file names no host, of one file.
struct Clock {
  Index process = 0;  // the first that goes by it
  Time offset = 0;    // added to its times
  // How far its times may still be from the first clock's. Unknown if no collective links the two.
  std::optional<Time> error;
};

struct Collectives {
  std::vector<CollectiveTotal> totals;  // most time first
  std::vector<Lateness> ranks;          // all that launched any
  std::vector<Clock> clocks;
  std::vector<Index> clock_of_process;
};

}  // namespace gprof::analyzer
