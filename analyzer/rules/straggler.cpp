// One rank comes late to collective after collective, or send after send, and the others wait.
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

// Of many ranks, some are always the latest. `punctual` has the most `lateness` first.
template <class Measure>
bool stands_out(const Lateness& late, const Ranks& punctual, Measure lateness) {
  constexpr double kLeastQuartileRanges = 2;
  const auto at = [&](std::size_t quarters) {
    return static_cast<double>(lateness(punctual[(punctual.size() - 1) * quarters / 4]));
  };
  constexpr std::size_t kLeastForQuartiles = 5;
  return punctual.size() < kLeastForQuartiles ||
         static_cast<double>(lateness(&late)) - at(2) >= kLeastQuartileRanges * (at(1) - at(3));
}

struct Standings {
  Ranks late;  // the one to blame first
  Ranks punctual;
  Time awaited = 0;  // by each of those
  bool is_by_pace = false;

  [[nodiscard]] const Lateness& latest() const { return *late.front(); }
  [[nodiscard]] const Lateness& peer() const { return *punctual[punctual.size() / 2]; }
};

// Nothing unless some are clearly later than the rest.
template <class Measure>
std::optional<Standings> standings_by(Ranks ranks, Measure lateness) {
  std::ranges::stable_sort(ranks, std::greater(), lateness);
  const auto first_punctual = std::ranges::find_if(ranks, [&](const Lateness* rank) {
    return static_cast<double>(lateness(rank)) <
           kAsLate * static_cast<double>(lateness(ranks.front()));
  });
  Standings found{Ranks(ranks.begin(), first_punctual), Ranks(first_punctual, ranks.end())};
  if (found.late.empty() || found.punctual.empty() ||
      !stands_out(*found.late.back(), found.punctual, lateness))
    return std::nullopt;
  return found;
}

// A pipeline's first stage works before its first send and after its last, so its pace lacks up to
// a turn. This is half as much again.
Time missing_turn(const Standings& found) {
  return std::min(found.latest().pace.longest_turns, found.peer().pace.longest_turns) / 2;
}

std::optional<Standings> by_matched_collectives(const JobFacts& job) {
  Ranks ranks;
  for (const Lateness& rank : job.collectives.ranks) {
    if (rank.collectives > 0) ranks.push_back(&rank);
  }
  auto found = standings_by(ranks, [](const Lateness* rank) { return rank->excess; });
  if (!found || !are_late_throughout(found->late)) return std::nullopt;
  // One that is late because it waits for another stalls more than that one.
  std::ranges::stable_sort(found->late, {}, &Lateness::stalled);
  // Waiting that compute hides costs nothing.
  found->awaited = std::min(found->latest().excess - std::max<Time>(found->peer().excess, 0),
                            found->peer().stalled - found->latest().stalled);
  // The stages of a pipeline take turns at waiting, however even they are.
  const Pace& own = found->latest().pace;
  const Pace& usual = found->peer().pace;
  if (own.sends > 0 && usual.sends > 0 && !shares_its_gpu(job.trace, found->latest()) &&
      own.turns - usual.turns - missing_turn(*found) < found->awaited / 3)
    return std::nullopt;
  return found;
}

// One kernel may carry sends to several ranks, so those of a pipeline do not match. But its stages
// keep step with each other: what one takes longer for its turns, the others spend waiting.
std::optional<Standings> by_pace(const JobFacts& job) {
  Ranks ranks;
  for (const Lateness& rank : job.collectives.ranks) {
    if (rank.pace.sends > 0) ranks.push_back(&rank);
  }
  if (ranks.empty()) return std::nullopt;
  std::ranges::stable_sort(ranks, {}, [](const Lateness* rank) { return rank->pace.turns; });
  const Pace& usual = ranks[(ranks.size() - 1) / 2]->pace;
  // Every stage has a bubble, and what its host does in that holds nobody up.
  const auto lateness = [&](const Lateness* rank) {
    const Pace& own = rank->pace;
    return own.turns - usual.turns - std::max<Time>(0, own.idle - usual.idle - own.pressing_idle);
  };
  auto found = standings_by(ranks, lateness);
  if (!found || shares_its_gpu(job.trace, found->latest())) return std::nullopt;
  found->is_by_pace = true;
  const Time longer = lateness(&found->latest()) - std::max<Time>(lateness(&found->peer()), 0);
  const Time held_up =
      std::max<Time>(0, found->latest().pace.longest_turns - found->peer().pace.longest_turns);
  if (longer - held_up - missing_turn(*found) < longer / 3) return std::nullopt;
  // A longer recording has more of its turns, but not less waiting.
  found->awaited = std::min(longer, found->peer().stalled - found->latest().stalled);
  return found;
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

std::optional<Finding> straggler_of(const JobFacts& job, const std::optional<Standings>& found) {
  if (!found) return std::nullopt;
  const auto& [late, punctual, awaited, is_by_pace] = *found;
  const Lateness& latest = found->latest();
  const Lateness& peer = found->peer();
  const GpuUse& use = job.times.gpus[peer.gpu];
  const double share = share_of(awaited, use.busy + use.between_work).value_or(0);
  if (awaited < kLeastAwaited || share < kStragglerNoteShare) return std::nullopt;

  const std::string name = rank_name(job.trace, latest);
  const RankDifference difference = rank_difference(job, latest, peer, awaited);
  const std::string arrival =
      is_by_pace ? fmt::format("The ranks send to each other, and {} sets their pace.", name)
                 : fmt::format("The last to arrive in {} of its {} was {}.",
                               format_count(latest.times_last),
                               counted(latest.collectives, "collective"), name);
  return Finding{
      .severity = share >= kStragglerWarningShare ? Severity::kWarning : Severity::kNote,
      .title = fmt::format("the others wait for {}, {} of their time", name, format_share(share)),
      .message =
          fmt::format("{} With nothing to compute, each of the others waited about {} longer than "
                      "it did.{} {}",
                      arrival, format_duration(awaited), others_as_late(job.trace, late),
                      difference.evidence) +
          over_all_ranks(punctual.size()),
      .advice = difference.advice,
      .example = latest.example,
      .host = difference.host,
      .process = latest.process,
      .time_at_stake =
          rounded_time(static_cast<double>(awaited) * static_cast<double>(punctual.size()))};
}

std::optional<Finding> find_straggler(const JobFacts& job) {
  const std::optional<Finding> stage = straggler_of(job, by_pace(job));
  return stage ? stage : straggler_of(job, by_matched_collectives(job));
}

}  // namespace

extern const Rule kStragglerRule = {.id = "straggler", .judge_job = find_straggler};

}  // namespace gprof::analyzer
