#include "collector/inject/trace/node_estimates.h"

#include <algorithm>
#include <utility>

namespace gprof::inject {

void NodeEstimates::await_sample(std::uint32_t correlation) {
  const std::lock_guard lock(mutex_);
  awaited_[correlation];
  awaits_samples_ = true;
}

void NodeEstimates::note(const GraphSample::Node& node) {
  const std::lock_guard lock(mutex_);
  const auto add = [&](const auto& record) {
    const auto launch = awaited_.find(record.correlation);
    if (launch != awaited_.end() && record.start != 0 && record.end >= record.start)
      launch->second.push_back(node);
  };
  std::visit(add, node);
}

std::shared_ptr<const GraphSample> NodeEstimates::take_sample(std::uint32_t correlation,
                                                              std::size_t nodes) {
  const std::lock_guard lock(mutex_);
  auto launch = awaited_.extract(correlation);
  awaits_samples_ = !awaited_.empty();
  if (!launch || launch.mapped().size() != nodes) return nullptr;
  return std::make_shared<GraphSample>(std::move(launch.mapped()));
}

void NodeEstimates::expect_whole(std::uint32_t correlation,
                                 std::shared_ptr<const GraphSample> sample) {
  const std::lock_guard lock(mutex_);
  wholes_[correlation] = std::move(sample);
}

bool NodeEstimates::whole_ended(std::uint32_t correlation, std::uint64_t start, std::uint64_t end) {
  const std::lock_guard lock(mutex_);
  auto whole = wholes_.extract(correlation);
  if (!whole) return false;
  const auto before = std::ranges::find(untraced_, whole.mapped(), &Launch::sample);
  if (before != untraced_.end() && start > before->start && end > start) {
    before->end =
        before->start + std::min({end - start, start - before->start, before->sample->usual_ns()});
    ended_.push_back(*before);
    untraced_.erase(before);
  }
  ended_.push_back({std::move(whole.mapped()), correlation, start, end});
  return true;
}

void NodeEstimates::add_untraced(std::uint32_t correlation,
                                 std::shared_ptr<const GraphSample> sample, std::uint64_t start) {
  const std::uint64_t end = start + sample->busy_ns();
  const std::lock_guard lock(mutex_);
  untraced_.push_back({std::move(sample), correlation, start, end});
}

std::vector<NodeEstimates::Launch> NodeEstimates::take_ended(std::uint64_t latest_end) {
  const std::lock_guard lock(mutex_);
  std::erase_if(untraced_, [&](const Launch& launch) {
    if (launch.end <= latest_end) ended_.push_back(launch);
    return launch.end <= latest_end;
  });
  return std::exchange(ended_, {});
}

void NodeEstimates::give_up() {
  const std::lock_guard lock(mutex_);
  for (Launch& launch : untraced_) launch.end = 0;
}

}  // namespace gprof::inject
