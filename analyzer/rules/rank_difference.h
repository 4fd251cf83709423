// What a late rank does that a punctual one does not.
#pragma once

#include <optional>
#include <string>

#include "analyzer/rules/rules.h"

namespace gprof::analyzer {

// If so, its GPU's figures are not its own.
bool shares_its_gpu(const Trace& trace, const Lateness& rank);

// The rest is safe text.

// "rank 3", or what else tells it from the job's others.
std::string rank_name(const Trace& trace, const Lateness& rank);

// A sentence on the time at stake, after a blank. Empty for one rank.
std::string over_all_ranks(std::size_t ranks);

struct RankDifference {
  std::string evidence;
  std::string advice;
  std::optional<HostPlace> host;
};

// `delay` is how much there is to explain.
RankDifference rank_difference(const JobFacts& job, const Lateness& late, const Lateness& peer,
                               Time delay);

}  // namespace gprof::analyzer
