#include "collector/launcher/measure/plan.h"

#include <algorithm>
#include <set>

#include "collector/format/likeness.h"

namespace gprof::launcher {
namespace {

constexpr double kShareLeftOut = 0.02;
constexpr std::size_t kAlwaysMeasured = 32;

const char* memory_of(const store::Capture& capture) {
  if (!store::is_whole(capture)) return format::kMemoryPart;
  return capture.inexact ? format::kMemoryLater : format::kMemoryBefore;
}

// A replay that needs no verifying wins over one that would speak for a little more.
double trust_in(const Candidate& candidate) {
  if (candidate.replay.memory == format::kMemoryBefore) return 1;
  if (candidate.replay.memory == format::kMemoryLater) return 0.7;
  return store::has_unsampled_memory(*candidate.capture) ? 0.5 : 0.6;
}

}  // namespace

Plan::Plan(std::vector<TracedClass>& classes, const store::Log& log, bool graphs_first)
    : graphs_first_(graphs_first) {
  for (TracedClass& traced : classes) total_ns_ += traced.weight_ns;
  std::multimap<std::pair<format::PartId, std::uint32_t>, TracedClass*> by_launch;
  for (TracedClass& traced : classes) {
    for (const auto& [launch, durations] : traced.captured_ns) by_launch.emplace(launch, &traced);
  }
  for (std::size_t position = 0; position < log.captures.size(); ++position) {
    const store::Capture& capture = log.captures[position];
    const auto offer_for = [&](std::uint32_t correlation) {
      const std::pair launch(capture.process, correlation);
      for (auto [entry, end] = by_launch.equal_range(launch); entry != end; ++entry) {
        add_candidates(*entry->second, capture, position, entry->second->captured_ns[launch]);
      }
    };
    // Kernels in the bodies of conditional nodes have the id 0.
    if (capture.is_graph && capture.correlation != 0) offer_for(0);
    offer_for(capture.correlation);
  }
}

// In a graph, a class can have many nodes. Those that took as long as an earlier add nothing.
void Plan::add_candidates(TracedClass& traced, const store::Capture& capture, std::size_t position,
                          const std::vector<std::uint64_t>& durations) {
  std::vector<std::uint64_t> offered;
  for (std::size_t step = 0, nth = 0; step < capture.steps.size(); ++step) {
    format::LaunchKey key = capture.steps[step].launch.key;
    key.device = 0;
    if (key != traced.key || capture.steps[step].launch.kernel != traced.kernel) continue;
    const std::uint64_t duration = durations[std::min(nth++, durations.size() - 1)];
    const auto is_like = [&](std::uint64_t one) { return format::are_alike(one, duration, true); };
    if (std::ranges::any_of(offered, is_like)) continue;
    offered.push_back(duration);
    candidates_.push_back(
        {&traced, &capture, position, step, {memory_of(capture), duration, duration}});
  }
}

double Plan::share_of(std::uint64_t nanoseconds) const {
  return static_cast<double>(nanoseconds) /
         static_cast<double>(std::max<std::uint64_t>(total_ns_, 1));
}

// A first launch is often slowed by cold caches or page faults, and its replay then turns out like
// the later ones. So until a class is measured, any of its captures may speak for half of it.
std::uint64_t Plan::gain_of(const Candidate& candidate) {
  std::uint64_t gain = 0;
  std::uint64_t open = 0;
  for (const auto& [position, bucket] : candidate.traced->buckets) {
    open += bucket.weight_ns;
    if (format::speaks_for(candidate.replay, bucket.mean_ns(), candidate.traced->arguments_vary)) {
      gain += bucket.weight_ns;
    }
  }
  // Where the arguments vary, only a second capture shows whether the counts do too.
  if (candidate.traced->arguments_vary && candidate.traced->measurements == 1) {
    return std::max(gain, candidate.traced->weight_ns / 8);
  }
  return open == candidate.traced->weight_ns ? std::max(gain, open / 2) : gain;
}

std::vector<Candidate*> Plan::ranking() {
  std::vector<std::tuple<bool, double, Candidate*>> scored;
  for (Candidate& candidate : candidates_) {
    const std::uint64_t gain = candidate.was_tried ? 0 : gain_of(candidate);
    if (gain == 0) continue;
    // Of equals, the later capture wins: it is less likely to be of a warm-up.
    scored.emplace_back(graphs_first_ && candidate.capture->is_graph,
                        static_cast<double>(gain) * trust_in(candidate), &candidate);
  }
  std::ranges::sort(scored, std::greater());
  std::vector<Candidate*> ranked;
  ranked.reserve(scored.size());
  for (const auto& entry : scored) ranked.push_back(std::get<Candidate*>(entry));
  return ranked;
}

void Plan::note_measured(const Candidate& candidate) {
  TracedClass& traced = *candidate.traced;
  ++traced.measurements;
  measured_.emplace(traced.kernel, traced.key.code);
  std::erase_if(traced.buckets, [&](const auto& entry) {
    const bool is_covered =
        format::speaks_for(candidate.replay, entry.second.mean_ns(), traced.arguments_vary);
    if (is_covered) measured_ns_ += entry.second.weight_ns;
    return is_covered;
  });
}

bool Plan::has_little_left(const std::vector<Candidate*>& ranking) const {
  if (measured_.size() < kAlwaysMeasured) return false;
  std::set<const TracedClass*> classes;
  std::uint64_t left = 0;
  for (const Candidate* each : ranking) {
    if (classes.insert(each->traced).second) left += gain_of(*each);
  }
  return share_of(left) < kShareLeftOut;
}

}  // namespace gprof::launcher
