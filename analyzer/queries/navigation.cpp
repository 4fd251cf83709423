#include "analyzer/queries/navigation.h"

#include <algorithm>
#include <cstdlib>
#include <tuple>

namespace gprof::analyzer {
namespace {

enum class Foremost { kShape, kWindow };

std::optional<Index> nearest_launch(const Trace& trace, const Launches& launches, Index shape,
                                    std::optional<Time> duration, std::optional<Span> window,
                                    Foremost foremost) {
  if (launches.empty()) return std::nullopt;
  const auto distance = [&](Index row) {
    const GpuOp& op = trace.ops[row];
    std::pair misfit(trace.shape_of(op) != shape, !is_during(op.span, window));
    if (foremost == Foremost::kWindow) std::swap(misfit.first, misfit.second);
    return std::tuple(misfit, !op.has_true_duration(),
                      duration ? std::abs(op.span.duration() - *duration) : 0);
  };
  // A click waits for this, and among so many there is one that is near enough.
  constexpr int kMostCompared = 100'000;
  Index nearest = launches.front();
  auto least = distance(nearest);
  int compared = 0;
  for (const Index row : launches) {
    const auto own = distance(row);
    if (own < least) std::tie(nearest, least) = std::tie(row, own);
    if (std::get<0>(own) == std::pair(false, false) && ++compared == kMostCompared) break;
  }
  return nearest;
}

void extend_to(Span& whole, Span later) {
  if (!whole.valid()) whole = later;
  whole.end = std::max(whole.end, later.end);
}

class LongestLaunches {
 public:
  void add(Time duration, Index row) {
    constexpr std::size_t kMostKept = 16;
    ++count_;
    add_capped(total_, duration);
    if (kept_.size() == kMostKept) {
      if (duration <= kept_.top().first) return;
      kept_.pop();
    }
    kept_.emplace(duration, row);
  }

  Launches take_standouts() {
    constexpr Time kTimesTheMean = 10;
    Launches rows;
    for (; !kept_.empty(); kept_.pop()) {
      if (kept_.top().first / kTimesTheMean > total_ / count_) rows.push_back(kept_.top().second);
    }
    std::ranges::sort(rows);
    return rows;
  }

 private:
  using Launch = std::pair<Time, Index>;

  std::priority_queue<Launch, std::vector<Launch>, std::greater<>> kept_;
  Time count_ = 0;
  Time total_ = 0;
};

Index first_op_from(const Trace& trace, Time time) {
  const auto start_of = [](const GpuOp& op) { return op.span.start; };
  return static_cast<Index>(std::ranges::lower_bound(trace.ops, time, {}, start_of) -
                            trace.ops.begin());
}

}  // namespace

LaunchIndex index_launches(const Trace& trace, const Analysis& analysis) {
  LaunchIndex index;
  index.by_kernel.resize(trace.kernels.size());
  for (const KernelStats& kernel : analysis.kernels) {
    if (trace.ops.size() < analysis.counts.gpu_ops) break;  // its counts are the whole job's
    index.by_kernel[kernel.kernel].reserve(kernel.timing.launches);
  }
  index.flagged.resize(trace.streams.size());
  std::vector<LongestLaunches> longest(trace.streams.size());
  for (Index row = 0; row < trace.ops.size(); ++row) {
    const GpuOp& op = trace.ops[row];
    if (!op.span.valid()) continue;
    extend_to(index.gpu_work, op.span);
    index.longest_op = std::max(index.longest_op, op.span.duration());
    if (op.call != kNone && trace.calls[op.call].span.valid()) {
      const Time delay = op.span.start - trace.calls[op.call].span.start;
      index.least_delay = std::min(index.least_delay, delay);
      index.most_delay = std::max(index.most_delay, delay);
    }
    if (op.kind != OpKind::kKernel) continue;
    extend_to(index.kernel_work, op.span);
    const Index kernel = trace.kernel_index_of(op);
    index.by_kernel[kernel].push_back(row);
    if (op.has_true_duration()) longest[op.stream].add(op.span.duration(), row);
    if (const std::optional<Severity> flag = analysis.kernel_flags[kernel]) {
      FlaggedLaunches& flagged = index.flagged[op.stream];
      (flag == Severity::kWarning ? flagged.warnings : flagged.notes).push_back(row);
    }
  }
  for (Index stream = 0; stream < longest.size(); ++stream) {
    index.flagged[stream].standouts = longest[stream].take_standouts();
  }
  return index;
}

std::vector<Index> work_of_call(const Trace& trace, const LaunchIndex& index, Index call) {
  std::vector<Index> work;
  const Span span = trace.calls[call].span;
  if (!span.valid()) return work;
  for (Index row = first_op_from(trace, std::max<Time>(span.start + index.least_delay, 0));
       row < trace.ops.size() && trace.ops[row].span.start - span.start <= index.most_delay;
       ++row) {
    if (trace.ops[row].call == call) work.push_back(row);
  }
  return work;
}

std::pair<Index, Index> ops_around(const Trace& trace, const LaunchIndex& index,
                                   std::optional<Span> window) {
  if (!window) return {0, static_cast<Index>(trace.ops.size())};
  return {first_op_from(trace, window->start - index.longest_op),
          first_op_from(trace, window->end + 1)};
}

std::optional<Index> typical_launch(const Trace& trace, const LaunchIndex& index,
                                    const KernelStats& kernel, std::optional<Span> window) {
  const ShapeStats& shape = kernel.main_shape();
  return nearest_launch(trace, index.by_kernel[kernel.kernel], shape.shape, shape.timing.median,
                        window, Foremost::kWindow);
}

std::optional<Index> typical_launch(const Trace& trace, const LaunchIndex& index,
                                    const ShapeStats& shape, std::optional<Span> window) {
  const std::optional<Index> launch =
      nearest_launch(trace, index.by_kernel[trace.shapes[shape.shape].kernel], shape.shape,
                     shape.timing.median, window, Foremost::kShape);
  return launch && trace.shape_of(trace.ops[*launch]) == shape.shape ? launch : std::nullopt;
}

std::optional<Index> typical_launch(const Trace& trace, const LaunchIndex& index,
                                    const Finding& finding, std::optional<Span> window) {
  if (const Index example = trace.find(finding.example); example != kNone) return example;
  if (finding.kernel == kNone) return std::nullopt;
  const bool measured = finding.sample < trace.source_samples.size();
  return nearest_launch(
      trace, index.by_kernel[finding.kernel], finding.shape,
      measured ? trace.source_samples[finding.sample].launch.duration : std::nullopt, window,
      Foremost::kShape);
}

Launches few_launches(const Trace& trace, const Track& track, Span window,
                      std::size_t most_events) {
  Launches launches;
  std::size_t events = 0;
  for (const Lane& lane : track.lanes) {
    const auto [first, last] = lane.touching(window);
    events += last - first;
    if (events > most_events) return {};
    for (std::size_t position = first; position < last; ++position) {
      const Index row = lane.row(position);
      if (trace.ops[row].kind == OpKind::kKernel) launches.push_back(row);
    }
  }
  std::ranges::sort(launches);
  return launches;
}

Span span_of(const EventTables& tables, EventRef event) {
  const Trace& trace = tables.trace;
  switch (event.kind) {
    case TrackKind::kStretches:
      return tables.stretches[event.row].span;
    case TrackKind::kStream:
      return trace.ops[event.row].span;
    case TrackKind::kCalls:
      return trace.calls[event.row].span;
    case TrackKind::kRanges:
      return trace.ranges[event.row].span;
    case TrackKind::kPauses:
    case TrackKind::kOverheads:
      return trace.overheads[event.row].span;
    case TrackKind::kUnifiedMemory:
      return trace.unified_memory[event.row].span;
  }
  return {};
}

std::optional<EventPlace> place_of(const EventTables& tables, const std::vector<Track>& tracks,
                                   EventRef event) {
  const Span span = span_of(tables, event);
  if (!span.valid()) return std::nullopt;
  for (std::size_t track = 0; track < tracks.size(); ++track) {
    if (tracks[track].kind != event.kind) continue;
    for (std::size_t lane = 0; lane < tracks[track].lanes.size(); ++lane) {
      const Lane& events = tracks[track].lanes[lane];
      const auto [first, last] = events.touching({span.start, span.start});
      for (std::size_t position = first; position < last; ++position) {
        if (events.row(position) == event.row) return EventPlace{track, lane, position};
      }
    }
  }
  return std::nullopt;
}

std::optional<EventRef> idle_stretch_at(const std::vector<Track>& tracks, Span span) {
  for (const Track& track : tracks) {
    if (track.stretches != StretchKind::kIdle) continue;
    const Lane& lane = track.lanes.front();
    const std::optional<std::size_t> found = lane.hit(span.start + span.duration() / 2);
    if (found && lane.span(*found).joined(span) == lane.span(*found)) {
      return EventRef{track.kind, lane.row(*found)};
    }
  }
  return std::nullopt;
}

std::optional<EventRef> same_event(const std::vector<Track>& tracks, const EventPlace& place,
                                   const std::vector<Track>& others) {
  const Index process = tracks[place.track].process;
  const auto first_of_process = [&](const std::vector<Track>& all) -> std::size_t {
    return std::ranges::lower_bound(all, process, {}, &Track::process) - all.begin();
  };
  const std::size_t track = first_of_process(others) + place.track - first_of_process(tracks);
  if (track >= others.size() || others[track].process != process) return std::nullopt;
  const std::vector<Lane>& lanes = others[track].lanes;
  if (place.lane >= lanes.size() || place.position >= lanes[place.lane].size()) return std::nullopt;
  return EventRef{others[track].kind, lanes[place.lane].row(place.position)};
}

std::optional<Location> location_of(const Trace& trace, const KernelStats& kernel) {
  for (const ShapeStats& shape : kernel.shapes) {
    for (const WeightedSample& weighted : shape.source_samples) {
      for (const format::InstructionRecord& code :
           trace.source_samples[weighted.sample].instructions) {
        if (code.file != kNone) return Location{code.file, code.line, code.function, code.offset};
      }
    }
  }
  return std::nullopt;
}

}  // namespace gprof::analyzer
