// Gathers the records of the launches that are to be samples of their graphs.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "collector/inject/trace/graphs/graph_sample.h"

namespace gprof::inject {

// Any thread may call. Each launch is known by its correlation id.
class SampleBook {
 public:
  // Its records are kept from now on, until take() or drop().
  void await(std::uint32_t correlation);
  [[nodiscard]] bool awaits_any() const { return awaits_any_; }
  void note(const GraphSample::Node& node);

  // Null unless just so many nodes have come, all with their times.
  std::shared_ptr<const GraphSample> take(std::uint32_t correlation, std::size_t nodes);
  void drop(std::uint32_t correlation) { extract(correlation); }

 private:
  std::vector<GraphSample::Node> extract(std::uint32_t correlation);

  std::mutex mutex_;
  std::map<std::uint32_t, std::vector<GraphSample::Node>> awaited_;
  std::atomic<bool> awaits_any_ = false;
};

}  // namespace gprof::inject
