// The launches of graphs that get one time, and none for their nodes, from their calls until that
// time is known.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "collector/inject/trace/graphs/graph_sample.h"

namespace gprof::inject {

// Any thread may call. Each launch is known by its correlation id.
class WholeLaunches {
 public:
  // An untraced launch has no record, so memsets of ours beside it in its stream time it. The
  // last has them around it too, in case its record gets no times.
  enum class Timer : std::uint8_t { kRecord, kMarkerAfter, kMarkersAround, kRecordOrMarkers };

  // What its nodes' times are estimated from, while the graph's misfits stay within the allowance.
  struct Pattern {
    std::shared_ptr<const GraphSample> sample;
    std::shared_ptr<std::atomic<std::uint64_t>> misfits_ns;
    std::uint64_t allowance_ns = 0;
  };

  // What a record or a marker tells of its launch.
  struct Sighting {
    std::uint32_t correlation = 0;
    std::uint64_t start = 0;  // both 0 if it has no times
    std::uint64_t end = 0;
    std::uint32_t device = 0;
    std::uint32_t context = 0;
    std::uint32_t stream = 0;
  };

  struct Launch : Sighting {
    std::uint32_t graph = 0;
    std::shared_ptr<const GraphSample> sample;  // null if its nodes are unknown
    bool fits_sample = false;
    bool may_be_briefer = false;  // it may have ended before its marker was submitted
  };

  // As its call begins.
  void expect(std::uint32_t correlation, std::uint32_t graph, Timer timer, Pattern pattern,
              std::uint64_t time);
  void call_ended(std::uint32_t correlation, bool has_succeeded, std::uint64_t time);
  [[nodiscard]] bool awaits_marker(std::uint32_t correlation);
  void marked(std::uint32_t correlation, std::uint64_t time);

  // These two are false if that is not how the launch is timed.
  bool add_record(const Sighting& record) { return add(record, false); }
  bool add_marker(const Sighting& marker) { return add(marker, true); }
  std::vector<Launch> take_ended();

  // For one that has finished, while CUPTI holds its times back. It is still expected.
  std::optional<Launch> without_times(const Sighting& held);

 private:
  struct Expected {
    std::uint32_t graph = 0;
    Timer timer = Timer::kRecord;
    Pattern pattern;
    std::uint64_t call_start = 0;
    std::uint64_t call_end = UINT64_MAX;
    std::uint64_t marked = 0;
    bool has_failed = false;
    std::optional<std::uint64_t> stream_free;  // the end of the marker before it
    std::optional<Sighting> record;

    [[nodiscard]] bool has_markers_around() const {
      return timer == Timer::kMarkersAround || timer == Timer::kRecordOrMarkers;
    }
    [[nodiscard]] bool awaits_first_marker() const { return has_markers_around() && !stream_free; }
  };

  bool add(const Sighting& seen, bool is_marker);
  static void time_by_markers(const Expected& expected, Launch& launch);
  static void fit_to_sample(const Expected& expected, Launch& launch);

  std::mutex mutex_;
  std::map<std::uint32_t, Expected> expected_;
  std::atomic<bool> expects_any_ = false;
  std::vector<Launch> ended_;
};

}  // namespace gprof::inject
