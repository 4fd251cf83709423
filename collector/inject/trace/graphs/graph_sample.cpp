#include "collector/inject/trace/graphs/graph_sample.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace gprof::inject {
namespace {

constexpr std::uint64_t kLargestPartOff = 10;
// Timing a node makes it up to so much longer, and a whole launch's time has its start-up too.
constexpr std::uint64_t kTimingOfANodeNs = 300;
constexpr std::uint64_t kStartOfALaunchNs = 10'000;

}  // namespace

GraphSample::GraphSample(std::vector<Node> nodes)
    : nodes_(std::move(nodes)), places_(nodes_.size()) {
  std::vector<std::tuple<std::uint64_t, std::uint64_t, std::size_t>> spans;
  spans.reserve(nodes_.size());
  for (const Node& node : nodes_)
    std::visit([&](const auto& one) { spans.emplace_back(one.start, one.end, spans.size()); },
               node);
  std::ranges::sort(spans);

  std::vector<std::uint64_t> gaps;
  std::uint64_t reached = spans.empty() ? 0 : std::get<0>(spans.front());
  for (const auto& [start, end, position] : spans) {
    if (start > reached) gaps.push_back(start - std::exchange(reached, start));
    places_[position] = {busy_ns_ - (reached - start), gaps.size()};
    if (end > reached) busy_ns_ += end - std::exchange(reached, end);
  }
  gaps_ = gaps.size();
  std::ranges::sort(gaps);
  if (gaps_ > 0) usual_gap_ns_ = gaps[gaps_ / 2];
}

std::uint64_t GraphSample::misfit_of(std::uint64_t duration) const {
  if (duration > usual_ns() + usual_ns() / kLargestPartOff + kStartOfALaunchNs)
    return duration - usual_ns();
  if (duration + busy_ns_ / kLargestPartOff + kTimingOfANodeNs * nodes_.size() < busy_ns_)
    return busy_ns_ - duration;
  return 0;
}

std::vector<GraphSample::Node> GraphSample::nodes_of(std::uint32_t correlation, std::uint64_t start,
                                                     std::uint64_t end) const {
  const bool is_timed = start != 0 && end > start;
  const std::uint64_t whole = is_timed ? end - start : 0;
  const std::uint64_t idle = std::clamp(whole, busy_ns_, usual_ns()) - busy_ns_;
  const double scale =
      static_cast<double>(whole - idle) / static_cast<double>(std::max<std::uint64_t>(busy_ns_, 1));
  const auto time_at = [&](const Place& place, std::uint64_t offset) {
    return start + idle * place.gaps_before / std::max<std::uint64_t>(gaps_, 1) +
           std::llround(scale * static_cast<double>(place.busy_before_ns + offset));
  };
  std::vector<Node> estimated = nodes_;
  for (std::size_t at = 0; at < estimated.size(); ++at) {
    const Place& place = places_[at];
    const auto move = [&](auto& node) {
      const std::uint64_t duration = node.end - node.start;
      node.correlation = correlation;
      node.start = is_timed ? time_at(place, 0) : 0;
      node.end = is_timed ? time_at(place, duration) : 0;
      if (is_timed) node.flags |= node.kEstimated;
    };
    std::visit(move, estimated[at]);
  }
  return estimated;
}

std::vector<GraphSample::Node> GraphSample::moments_of(std::uint32_t correlation,
                                                       std::uint64_t start) const {
  std::vector<Node> moments = nodes_;
  std::uint64_t time = start - moments.size();
  const auto move = [&](auto& node) {
    node.correlation = correlation;
    node.start = node.end = time++;
    node.flags |= node.kEstimated;
  };
  for (Node& node : moments) std::visit(move, node);
  return moments;
}

}  // namespace gprof::inject
