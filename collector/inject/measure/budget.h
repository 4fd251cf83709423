// The time that measuring may add to a process, and what each step is expected to cost.
#pragma once

#include <cstdint>
#include <optional>

#include "collector/inject/host.h"

namespace gprof::inject {

struct Budget {
  Nanoseconds total{};
  Nanoseconds spent{};

  [[nodiscard]] Nanoseconds left() const { return total > spent ? total - spent : Nanoseconds(0); }

  // Half is open to any kernel. The rest is kept for those with a large `share` of kernel time.
  [[nodiscard]] bool affords(Nanoseconds cost, double share) const;
};

Nanoseconds counters_cost(Nanoseconds duration, std::size_t passes = 1);
Nanoseconds stalls_cost(Nanoseconds duration);
Nanoseconds source_cost(Nanoseconds duration, std::optional<std::uint64_t> instructions);

}  // namespace gprof::inject
