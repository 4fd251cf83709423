#include "analyzer/timeline/timeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "analyzer/text/safe_text.h"

namespace gprof::analyzer {
namespace {

// Sorts in display order.
struct TrackKey {
  Index process = 0;
  TrackKind kind = TrackKind::kStream;
  Index owner = kNone;
  Index domain = 0;

  // A thread's ranges stay beside its calls.
  [[nodiscard]] auto order() const {
    return std::tuple(process, kind == TrackKind::kRanges ? TrackKind::kCalls : kind, owner, kind,
                      domain);
  }
  bool operator<(const TrackKey& other) const { return order() < other.order(); }
  bool operator==(const TrackKey&) const = default;
};

std::string thread_label(const Thread& thread) {
  if (thread.name.empty()) return fmt::format("Thread {}", thread.id);
  return fmt::format("{} ({})", safe_text(thread.name), thread.id);
}

std::string stream_label(const Trace& trace, const Stream& stream) {
  std::string label = stream.is_default ? "Default stream" : fmt::format("Stream {}", stream.id);
  const Context& context = trace.contexts[stream.context];
  if (std::ranges::count(trace.contexts, context.process, &Context::process) > 1) {
    label += fmt::format(", context {}", stream.context + 1);
  }
  if (trace.gpus.size() > 1) label += ", " + trace.gpus[context.gpu].label;
  return label;
}

std::string label_of(const Trace& trace, const TrackKey& key) {
  switch (key.kind) {
    case TrackKind::kPauses:
      return "Profiler measuring";
    case TrackKind::kRanges:
      return fmt::format("{} NVTX{}{}", thread_label(trace.threads[key.owner]),
                         key.domain == 0 ? "" : ": ", safe_text(trace.texts[key.domain]));
    case TrackKind::kCalls:
      return thread_label(trace.threads[key.owner]) + " API";
    case TrackKind::kOverheads:
      return "Loading and tracing";
    case TrackKind::kStream:
      return stream_label(trace, trace.streams[key.owner]);
    case TrackKind::kUnifiedMemory:
      return "Unified memory";
  }
  return {};
}

using LanesByTrack = std::map<TrackKey, std::vector<Lane>>;

template <class Event, class KeyOf>
void add_events(const std::vector<Event>& events, KeyOf key_of, LanesByTrack& tracks) {
  std::map<TrackKey, std::vector<Index>> rows_by_track;
  auto current = rows_by_track.end();
  for (Index row = 0; row < events.size(); ++row) {
    if (!events[row].span.valid()) continue;
    const TrackKey key = key_of(events[row]);
    if (current == rows_by_track.end() || current->first != key) {
      current = rows_by_track.try_emplace(key).first;
    }
    current->second.push_back(row);
  }

  const auto outer_first = [&](Index row) {
    return std::tuple(events[row].span.start, -events[row].span.end, row);
  };
  for (auto& [key, rows] : rows_by_track) {
    if (!std::ranges::is_sorted(rows, {}, outer_first)) std::ranges::sort(rows, {}, outer_first);
    LaneFiller filler;
    for (const Index row : rows) filler.add(events[row].span, row);
    rows = std::vector<Index>();
    tracks[key] = filler.take();
  }
}

}  // namespace

std::vector<Track> build_timeline(const Trace& trace) {
  const auto process_of = [&](const auto& event) { return trace.threads[event.thread].process; };
  const auto op_key = [&](const GpuOp& op) {
    return TrackKey{trace.context_of(op).process, TrackKind::kStream, op.stream};
  };
  const auto call_key = [&](const ApiCall& call) {
    return TrackKey{process_of(call), TrackKind::kCalls, call.thread};
  };
  const auto range_key = [&](const Range& range) {
    return TrackKey{process_of(range), TrackKind::kRanges, range.thread, range.domain};
  };
  const auto overhead_key = [&](const Overhead& overhead) {
    return TrackKey{process_of(overhead),
                    overhead.is_pause() ? TrackKind::kPauses : TrackKind::kOverheads};
  };
  const auto memory_key = [](const UnifiedMemoryEvent& event) {
    return TrackKey{event.process, TrackKind::kUnifiedMemory};
  };

  LanesByTrack lanes;
  add_events(trace.ops, op_key, lanes);
  add_events(trace.calls, call_key, lanes);
  add_events(trace.ranges, range_key, lanes);
  add_events(trace.overheads, overhead_key, lanes);
  add_events(trace.unified_memory, memory_key, lanes);

  std::vector<Track> tracks;
  tracks.reserve(lanes.size());
  for (auto& [key, own] : lanes) {
    tracks.push_back({key.kind, key.process, key.owner, label_of(trace, key), std::move(own)});
  }
  return tracks;
}

}  // namespace gprof::analyzer
