// One rank comes late to collective after collective, and the others wait for it.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "analyzer/rules/rank_difference.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

// These two are shares of a GPU's time from its first work to its last.
constexpr double kStragglerWarningShare = 0.1;
constexpr double kStragglerNoteShare = 0.04;
constexpr Time kLeastAwaited = 1'000'000;
constexpr double kAsLate = 0.75;  // of the latest rank's excess
constexpr std::size_t kStragglersNamed = 4;

using Ranks = std::vector<const Lateness*>;

// Noise makes each rank late now and then, and one hold-up makes a rank late once.
bool are_late_throughout(const Ranks& late) {
  constexpr double kTimesAFairShare = 3;
  constexpr double kDecisiveShare = 0.8;
  double blame = 0;
  double worst = 0;
  for (const Lateness* rank : late) {
    blame += static_cast<double>(rank->blame);
    worst = std::max(worst, static_cast<double>(rank->worst));
  }
  const Lateness& first = *late.front();
  const double fair_share =
      static_cast<double>(late.size()) / static_cast<double>(first.most_peers + 1);
  return blame >= std::min(kDecisiveShare, kTimesAFairShare * fair_share) *
                      static_cast<double>(first.contested) &&
         blame - worst >= static_cast<double>(first.excess) / 3;
}

// Of many ranks, some are always the latest. `punctual` has the most excess first.
bool stands_out(const Lateness& late, const Ranks& punctual) {
  constexpr double kLeastQuartileRanges = 2;
  const auto excess_at = [&](std::size_t quarters) {
    const std::size_t position = (punctual.size() - 1) * quarters / 4;
    return static_cast<double>(punctual[position]->excess);
  };
  constexpr std::size_t kLeastForQuartiles = 5;
  return punctual.size() < kLeastForQuartiles ||
         static_cast<double>(late.excess) - excess_at(2) >=
             kLeastQuartileRanges * (excess_at(1) - excess_at(3));
}

std::string others_as_late(const Trace& trace, const Ranks& late) {
  if (late.size() == 1) return {};
  std::vector<std::string> names;
  std::set<std::string> hosts;
  for (const Lateness* rank : late) {
    if (rank != late.front()) names.push_back(rank_name(trace, *rank));
    hosts.insert(trace.processes[rank->process].info.host);
  }
  const bool on_one_host = hosts.size() == 1 && !hosts.contains("") &&
                           std::ranges::any_of(trace.processes, [&](const Process& one) {
                             return !hosts.contains(one.info.host);
                           });
  return fmt::format(" As late: {}{}.", list_some(names, kStragglersNamed),
                     on_one_host ? ", all on " + safe_text(*hosts.begin()) : "");
}

std::optional<Finding> find_straggler(const JobFacts& job) {
  Ranks ranks;
  for (const Lateness& rank : job.collectives.ranks) {
    if (rank.collectives > 0) ranks.push_back(&rank);
  }
  if (ranks.size() < 2) return std::nullopt;
  std::ranges::stable_sort(ranks, std::greater(), &Lateness::excess);
  const auto first_punctual = std::ranges::find_if(ranks, [&](const Lateness* rank) {
    return static_cast<double>(rank->excess) < kAsLate * static_cast<double>(ranks.front()->excess);
  });
  Ranks late(ranks.begin(), first_punctual);
  const Ranks punctual(first_punctual, ranks.end());
  if (late.empty() || punctual.empty() || !are_late_throughout(late) ||
      !stands_out(*late.back(), punctual))
    return std::nullopt;

  // One that is late because it waits for another stalls more than that one.
  std::ranges::stable_sort(late, {}, &Lateness::stalled);
  const Lateness& latest = *late.front();
  // Waiting that compute hides costs nothing.
  const Lateness& peer = *punctual[punctual.size() / 2];
  const Time awaited =
      std::min(latest.excess - std::max<Time>(peer.excess, 0), peer.stalled - latest.stalled);
  const GpuUse& use = job.times.gpus[peer.gpu];
  const double share = share_of(awaited, use.busy + use.between_work).value_or(0);
  if (awaited < kLeastAwaited || share < kStragglerNoteShare) return std::nullopt;

  const std::string name = rank_name(job.trace, latest);
  const RankDifference difference = rank_difference(job, latest, peer, awaited);
  return Finding{
      .severity = share >= kStragglerWarningShare ? Severity::kWarning : Severity::kNote,
      .title = fmt::format("the others wait for {}, {} of their time", name, format_share(share)),
      .message =
          fmt::format("The last to arrive in {} of its {} was {}. With nothing to compute, each of "
                      "the others waited about {} longer than it did.{} {}",
                      format_count(latest.times_last), counted(latest.collectives, "collective"),
                      name, format_duration(awaited), others_as_late(job.trace, late),
                      difference.evidence) +
          over_all_ranks(punctual.size()),
      .advice = difference.advice,
      .example = latest.example,
      .host = difference.host,
      .process = latest.process,
      .time_at_stake =
          rounded_time(static_cast<double>(awaited) * static_cast<double>(punctual.size()))};
}

}  // namespace

extern const Rule kStragglerRule = {.id = "straggler", .judge_job = find_straggler};

}  // namespace gprof::analyzer
