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
  wholes_[correlation] = {std::move(sample)};
}

void NodeEstimates::call_ended(std::uint32_t correlation, std::uint64_t time) {
  const std::lock_guard lock(mutex_);
  if (const auto whole = wholes_.find(correlation); whole != wholes_.end())
    whole->second.call_end = time;
}

bool NodeEstimates::whole_ended(std::uint32_t correlation, std::uint64_t start, std::uint64_t end) {
  const std::lock_guard lock(mutex_);
  auto whole = wholes_.extract(correlation);
  if (!whole) return false;
  auto& [sample, call_end] = whole.mapped();
  // The GPU starts on the first nodes while the call hands it the rest. If the host is held up in
  // that, the GPU idles, so only the time after the call can show that nodes were slow.
  if (start != 0 && end > start)
    start =
        end - std::min(end - start, std::max(sample->usual_ns(), end - std::min(end, call_end)));
  const auto before = std::ranges::find(untraced_, sample, &Launch::sample);
  if (before != untraced_.end() && start > before->start && end > start) {
    before->end =
        before->start + std::min({end - start, start - before->start, before->sample->usual_ns()});
    ended_.push_back(*before);
    untraced_.erase(before);
  }
  ended_.push_back({std::move(sample), correlation, start, end});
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
