// Keeps the samples of graphs, and the launches whose nodes are to be estimated from them.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "collector/inject/trace/graph_sample.h"

namespace gprof::inject {

// Any thread may call.
class NodeEstimates {
 public:
  struct Launch {
    std::shared_ptr<const GraphSample> sample;
    std::uint32_t correlation = 0;
    std::uint64_t start = 0;
    std::uint64_t end = 0;  // 0 if it has no times
  };

  // The records of that launch are kept from now on, until take_sample().
  void await_sample(std::uint32_t correlation);
  [[nodiscard]] bool awaits_samples() const { return awaits_samples_; }
  void note(const GraphSample::Node& node);
  // Null unless just so many nodes have come, all with their times.
  std::shared_ptr<const GraphSample> take_sample(std::uint32_t correlation, std::size_t nodes);

  void expect_whole(std::uint32_t correlation, std::shared_ptr<const GraphSample> sample);
  void call_ended(std::uint32_t correlation, std::uint64_t time);
  // False if it was not expected.
  bool whole_ended(std::uint32_t correlation, std::uint64_t start, std::uint64_t end);
  // It has no record at all, and is taken to last as long as the next.
  void add_untraced(std::uint32_t correlation, std::shared_ptr<const GraphSample> sample,
                    std::uint64_t start);

  // Those that are known to have ended. Other work has ended as late as `latest_end`.
  std::vector<Launch> take_ended(std::uint64_t latest_end);
  // Each untraced launch that is left ends with no times.
  void give_up();

 private:
  struct Whole {
    std::shared_ptr<const GraphSample> sample;
    std::uint64_t call_end = UINT64_MAX;
  };

  std::mutex mutex_;
  std::map<std::uint32_t, std::vector<GraphSample::Node>> awaited_;  // by correlation id
  std::atomic<bool> awaits_samples_ = false;
  std::map<std::uint32_t, Whole> wholes_;  // likewise
  std::vector<Launch> untraced_;
  std::vector<Launch> ended_;
};

}  // namespace gprof::inject
