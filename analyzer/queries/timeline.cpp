#include "analyzer/queries/timeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

#include "analyzer/model/large_tables.h"
#include "analyzer/text/safe_text.h"

namespace gprof::analyzer {
namespace {

// Sorts in display order.
struct TrackKey {
  Index process = 0;
  TrackKind kind = TrackKind::kStream;
  Index owner = kNone;
  Index domain = 0;  // or a StretchKind

  [[nodiscard]] bool is_samples() const {
    return kind == TrackKind::kStretches && domain == static_cast<Index>(StretchKind::kSample);
  }
  // A thread's ranges and samples stay beside its calls.
  [[nodiscard]] auto order() const {
    return std::tuple(process,
                      kind == TrackKind::kRanges || is_samples() ? TrackKind::kCalls : kind, owner,
                      kind, domain);
  }
  bool operator<(const TrackKey& other) const { return order() < other.order(); }
  bool operator==(const TrackKey&) const = default;
};

std::string thread_label(const Thread& thread) {
  if (thread.name.empty() && thread.child != 0) return fmt::format("Child {}", thread.id);
  if (thread.name.empty()) return fmt::format("Thread {}", thread.id);
  return fmt::format("{} ({})", safe_text(thread.name), thread.id);
}

std::string stream_label(const Trace& trace, const Stream& stream,
                         const std::vector<Index>& contexts_of_process) {
  std::string label = stream.is_default ? "Default stream" : fmt::format("Stream {}", stream.id);
  if (stream.id == kUnknownId) label = "GPU work";
  const Context& context = trace.contexts[stream.context];
  if (contexts_of_process[context.process] > 1) {
    label += fmt::format(", context {}", stream.context + 1);
  }
  return label;
}

Index gpu_of_track(const Trace& trace, const TrackKey& key) {
  if (key.kind == TrackKind::kStream) return trace.contexts[trace.streams[key.owner].context].gpu;
  return key.kind == TrackKind::kStretches && !key.is_samples() ? key.owner : kNone;
}

std::string heading_of(const Trace& trace, const TrackKey& key) {
  if (key.owner == kNone) return {};
  if (const Index gpu = gpu_of_track(trace, key); gpu != kNone) return trace.gpus[gpu].label;
  const Thread& thread = trace.threads[key.owner];
  return thread.id == kUnknownId ? "Host" : thread_label(thread);
}

std::string short_label_of(const Trace& trace, const TrackKey& key,
                           const std::vector<Index>& contexts_of_process) {
  switch (key.kind) {
    case TrackKind::kPauses:
      return "Profiler pauses";
    case TrackKind::kRanges:
      if (!trace.coverage.nvtx)
        return key.domain == 0 ? "Ranges" : safe_text(trace.texts[key.domain]);
      return fmt::format("NVTX{}{}", key.domain == 0 ? "" : ": ",
                         safe_text(trace.texts[key.domain]));
    case TrackKind::kCalls:
      return "API";
    case TrackKind::kOverheads:
      return "Loading and tracing";
    case TrackKind::kStream:
      return stream_label(trace, trace.streams[key.owner], contexts_of_process);
    case TrackKind::kUnifiedMemory:
      return "Unified memory";
    case TrackKind::kStretches:
      return std::string(title_of(static_cast<StretchKind>(key.domain)));
  }
  return {};
}

std::string whole_label(const Trace& trace, const Track& track) {
  if (track.heading.empty()) return track.short_label;
  if (track.gpu == kNone && track.stretches) return track.heading;
  if (track.gpu == kNone) return track.heading + " " + track.short_label;
  return trace.gpus.size() > 1 ? track.short_label + ", " + track.heading : track.short_label;
}

using LanesByTrack = std::map<TrackKey, std::vector<Lane>>;

struct TrackDraft {
  std::size_t events = 0;
  std::pair<Time, Time> last{kNoTime, 0};
  bool in_order = true;
  std::vector<Index> rows;  // only if they need sorting
  std::optional<LaneFiller> filler;
};

// Threads and streams take turns at almost every event, which makes a map alone slow.
class TrackDrafts {
 public:
  TrackDraft& operator[](const TrackKey& key) {
    auto*& entry = recent_[key.owner % recent_.size()];
    if (entry == nullptr || entry->first != key) entry = &*all.try_emplace(key).first;
    return entry->second;
  }

  std::map<TrackKey, TrackDraft> all;

 private:
  std::array<std::pair<const TrackKey, TrackDraft>*, 256> recent_{};
};

template <class Event, class KeyOf>
void add_events(const std::vector<Event>& events, KeyOf key_of, LanesByTrack& tracks) {
  const auto outer_first = [&](Index row) {
    return std::pair(events[row].span.start, -events[row].span.end);
  };
  TrackDrafts drafts;
  const auto visit = [&](auto take) {
    for (Index row = 0; row < events.size(); ++row) {
      if (events[row].span.valid()) take(drafts[key_of(events[row])], row);
    }
  };
  visit([&](TrackDraft& draft, Index row) {
    ++draft.events;
    if (std::exchange(draft.last, outer_first(row)) > outer_first(row)) draft.in_order = false;
  });
  for (auto& [key, draft] : drafts.all) {
    draft.filler.emplace(draft.events);
    if (!draft.in_order) draft.rows.reserve(draft.events);
  }
  visit([&](TrackDraft& draft, Index row) {
    if (draft.in_order) return draft.filler->add(events[row].span, row);
    draft.rows.push_back(row);
  });
  for (auto& [key, draft] : drafts.all) {
    sort_nearly_sorted(draft.rows, outer_first);
    for (const Index row : std::exchange(draft.rows, {})) draft.filler->add(events[row].span, row);
    tracks[key] = draft.filler->take();
  }
}

}  // namespace

std::vector<Track> build_timeline(const Trace& trace, const Stretches& stretches) {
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
  for (const StretchRun& run : stretches.runs) {
    LaneFiller filler(run.end - run.first);
    for (Index row = run.first; row < run.end; ++row) filler.add(stretches.all[row].span, row);
    lanes[{run.process, TrackKind::kStretches, run.owner, static_cast<Index>(run.kind)}] =
        filler.take();
  }

  std::vector<Index> contexts_of_process(trace.processes.size());
  for (const Context& context : trace.contexts) ++contexts_of_process[context.process];
  std::vector<Track> tracks;
  tracks.reserve(lanes.size());
  for (auto& [key, own] : lanes) {
    Track& track = tracks.emplace_back(
        Track{key.kind, key.process, key.owner, "", std::move(own), heading_of(trace, key),
              short_label_of(trace, key, contexts_of_process), gpu_of_track(trace, key)});
    if (key.kind == TrackKind::kStretches) track.stretches = static_cast<StretchKind>(key.domain);
    track.label = whole_label(trace, track);
  }
  return tracks;
}

}  // namespace gprof::analyzer
