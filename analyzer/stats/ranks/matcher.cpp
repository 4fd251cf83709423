#include "analyzer/stats/ranks/matcher.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "analyzer/stats/sweep.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kMostSizes = 1 << 15;  // further ones share a row of no known size
// The ranks of a communicator are mostly near each other, and this bounds the work for each.
constexpr std::size_t kMostSeriesTried = 16;

template <class Number>
std::optional<Number> if_known(Number number) {
  return number != 0 ? std::optional(number) : std::nullopt;
}

}  // namespace

void CollectiveMatcher::add(const Trace& group, const std::vector<Participant>& participants,
                            const Renumbering& places) {
  clocks_.erase("");
  for (Index process = 0; process < group.processes.size(); ++process) {
    const auto [clock, is_new] =
        clocks_.try_emplace(group.processes[process].info.host, result_.clocks.size());
    if (is_new) result_.clocks.push_back({places.first_process + process});
    result_.clock_of_process.push_back(clock->second);
  }
  for (const Participant& participant : participants) add(participant, group, places);
}

void CollectiveMatcher::add(const Participant& participant, const Trace& group,
                            const Renumbering& places) {
  const Index process = places.first_process + participant.process;
  const SeriesLaunches owner{static_cast<Index>(result_.ranks.size()),
                             result_.clock_of_process[process], static_cast<Time>(group.epoch_ns)};
  const CollectiveLaunch& middle = participant.launches[participant.launches.size() / 2];
  result_.ranks.push_back({.process = process,
                           .gpu = places.gpus[participant.gpu],
                           .example = {middle.stream + places.first_stream, middle.span.start},
                           .pace = participant.pace});
  std::map<Key, SeriesLaunches> by_key;
  Frontier frontier;
  for (CollectiveLaunch launch : participant.launches) {
    launch.stream += places.first_stream;
    result_.ranks.back().communicating += frontier.advance(launch.span).duration();
    result_.ranks.back().exposed += launch.exposed;
    if (launch.ranks == 1) {
      count(launch, row_of(launch));
      continue;
    }
    by_key.try_emplace({launch.communicator, launch.kind}, owner)
        .first->second.launches.push_back(launch);
  }
  result_.ranks.back().stalled = result_.ranks.back().exposed;
  for (const auto& [key, own] : by_key) {
    result_.ranks.back().stalled -= own.launches.front().exposed;
    add(own);
  }
}

void CollectiveMatcher::add(const SeriesLaunches& own) {
  std::vector<Series>& known =
      series_[{own.launches.front().communicator, own.launches.front().kind}];
  for (std::size_t tried = 0; tried < std::min(known.size(), kMostSeriesTried); ++tried) {
    const auto series = known.end() - 1 - static_cast<std::ptrdiff_t>(tried);
    const std::optional<Series::Match> matched = series->match(own);
    if (!matched) continue;
    for (std::size_t at = 0; at < matched->size(); ++at) {
      const Index collective = (*matched)[at];
      count(own.launches[at],
            collective != kNone ? series->row_of(collective) : row_of(own.launches[at]));
    }
    if (const std::optional<ClockLink> link = series->add(own, *matched)) links_.push_back(*link);
    if (series->has_all_ranks()) {
      series->add_to(result_, true);
      known.erase(series);
    }
    return;
  }
  std::vector<Index> rows;
  rows.reserve(own.launches.size());
  for (const CollectiveLaunch& launch : own.launches)
    count(launch, rows.emplace_back(row_of(launch)));
  known.emplace_back(own, rows);
}

Index CollectiveMatcher::row_of(const CollectiveLaunch& launch) {
  Row key{launch.kind, launch.ranks, launch.bytes, launch.ranks == 0 ? launch.communicator : 0,
          launch.bytes_of_one_rank};
  if (rows_.size() >= kMostSizes && !rows_.contains(key)) key = {launch.kind, launch.ranks};
  const auto [row, is_new] = rows_.try_emplace(key, static_cast<Index>(rows_.size()));
  if (is_new) result_.totals.emplace_back();
  return row->second;
}

void CollectiveMatcher::size_rows(bool job_is_whole) {
  std::map<std::tuple<format::CollectiveKind, std::uint32_t, std::uint64_t>, CollectiveTotal> sized;
  for (auto [row, position] : rows_) {
    std::uint32_t ranks = row.ranks;
    const auto known = series_.find({row.unsized_communicator, row.kind});
    if (row.unsized_communicator != 0 && job_is_whole &&
        row.kind != format::CollectiveKind::kSendReceive && known != series_.end() &&
        known->second.size() == 1 && known->second.front().members() > 1) {
      ranks = static_cast<std::uint32_t>(known->second.front().members());
    }
    const std::uint64_t bytes =
        row.bytes_of_one_rank ? capped_count(1.0 * row.bytes * ranks) : row.bytes;
    sized
        .try_emplace({row.kind, ranks, bytes},
                     CollectiveTotal{row.kind, if_known(ranks), if_known(bytes)})
        .first->second.add(result_.totals[position]);
  }
  result_.totals.clear();
  for (const auto& [key, total] : sized) result_.totals.push_back(total);
}

void CollectiveMatcher::count(const CollectiveLaunch& launch, Index row) {
  CollectiveTotal& total = result_.totals[row];
  // The first is often slow for reasons of its own.
  if (total.launches++ < 2) total.example = {launch.stream, launch.span.start};
  add_capped(total.total, launch.span.duration());
  add_capped(total.exposed, launch.exposed);
}

Collectives CollectiveMatcher::finish(const Trace& trace) {
  const bool job_is_whole = trace.launchers.size() >= trace.stated_ranks();
  for (const auto& [key, known] : series_) {
    for (const Series& series : known) series.add_to(result_, job_is_whole);
  }
  size_rows(job_is_whole);
  series_.clear();
  align_clocks(result_.clocks, links_);
  if (result_.clocks.size() == 1) result_.clocks.front().error = 0;
  std::ranges::stable_sort(result_.totals, std::greater(), &CollectiveTotal::total);
  return std::move(result_);
}

}  // namespace gprof::analyzer
