#include "collector/inject/trace/graphs/sample_book.h"

#include <utility>

namespace gprof::inject {

void SampleBook::await(std::uint32_t correlation) {
  const std::lock_guard lock(mutex_);
  awaited_[correlation];
  awaits_any_ = true;
}

void SampleBook::note(const GraphSample::Node& node) {
  const std::lock_guard lock(mutex_);
  const auto add = [&](const auto& record) {
    const auto launch = awaited_.find(record.correlation);
    if (launch != awaited_.end() && record.start != 0 && record.end >= record.start)
      launch->second.push_back(node);
  };
  std::visit(add, node);
}

std::shared_ptr<const GraphSample> SampleBook::take(std::uint32_t correlation, std::size_t nodes) {
  std::vector<GraphSample::Node> noted = extract(correlation);
  return noted.size() == nodes ? std::make_shared<GraphSample>(std::move(noted)) : nullptr;
}

std::vector<GraphSample::Node> SampleBook::extract(std::uint32_t correlation) {
  const std::lock_guard lock(mutex_);
  auto launch = awaited_.extract(correlation);
  awaits_any_ = !awaited_.empty();
  return launch ? std::move(launch.mapped()) : std::vector<GraphSample::Node>();
}

}  // namespace gprof::inject
