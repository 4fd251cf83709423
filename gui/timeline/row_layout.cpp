#include "gui/timeline/row_layout.h"

#include <algorithm>
#include <climits>
#include <numeric>
#include <utility>

namespace gprof::gui {
namespace {

constexpr int kRowPadding = 3;
constexpr std::size_t kMostLanesAtFirst = 12;

// GPU work comes first, so that a program with many threads does not push it out of sight.
int display_group(const analyzer::Trace& trace, const analyzer::Track& track) {
  if (track.gpu != analyzer::kNone) return 0;
  if (track.kind == TrackKind::kUnifiedMemory) return 1;
  if (track.kind == TrackKind::kOverheads) return 4;
  if (track.kind == TrackKind::kPauses) return 5;
  return trace.threads[track.owner].child == 0 ? 2 : 3;
}

// Steps, streams, and then the gaps between their work.
int place_on_gpu(const analyzer::Track& track) {
  if (track.gpu == analyzer::kNone || !track.stretches) return 0;
  return track.stretches == analyzer::StretchKind::kIdle ? 1 : -1;
}

// Those that get rows for their lines and operators: the first two, but no minor one.
std::vector<std::size_t> busiest_streams(const Document& document,
                                         std::span<const std::size_t> tracks) {
  constexpr Time kMinorPart = 10;
  const auto busy = [&](std::size_t track) {
    return document.tracks[track].lanes.front().busy({0, document.trace.duration});
  };
  std::vector<std::size_t> streams;
  for (const std::size_t track : tracks) {
    if (document.tracks[track].kind == TrackKind::kStream) streams.push_back(track);
  }
  std::ranges::stable_sort(streams, std::greater(), busy);
  if (streams.size() > 1) streams.resize(busy(streams[1]) < busy(streams[0]) / kMinorPart ? 1 : 2);
  return streams;
}

std::vector<bool> shared_gpus(const analyzer::Trace& trace) {
  std::vector<bool> shared(trace.gpus.size());
  std::vector<Index> users(trace.gpus.size(), analyzer::kNone);
  for (const analyzer::Context& context : trace.contexts) {
    const Index before = std::exchange(users[context.gpu], context.process);
    if (before != analyzer::kNone && before != context.process) shared[context.gpu] = true;
  }
  return shared;
}

// Visits each stretch of tracks that have the same key.
template <class Key, class Visit>
void for_each_run(std::span<const std::size_t> tracks, Key key_of, Visit visit) {
  while (!tracks.empty()) {
    std::size_t length = 1;
    while (length < tracks.size() && key_of(tracks[length]) == key_of(tracks[0])) ++length;
    visit(tracks.first(length));
    tracks = tracks.subspan(length);
  }
}

}  // namespace

int Row::lane_top(std::size_t lane) const {
  return top + kRowPadding + flags_height + static_cast<int>(lane) * lane_height;
}

std::optional<std::size_t> Row::lane_at(int y) const {
  if (y < lane_top(0) || y >= lane_top(lanes)) return std::nullopt;
  return (y - lane_top(0)) / lane_height;
}

RowLayout::RowLayout(const Document& document, int text_height)
    : document_(document), text_height_(text_height), shared_gpus_(shared_gpus(document.trace)) {
  const std::vector<analyzer::Track>& tracks = document.tracks;
  for (const analyzer::Frame& frame : document.trace.frames) {
    has_lines_ = has_lines_ || frame.is_users;
    has_operators_ = has_operators_ || frame.kind == format::FrameKind::kOperator;
  }
  std::vector<std::size_t> order(tracks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t track) {
    const analyzer::Track& own = tracks[track];
    return std::tuple(own.process, display_group(document.trace, own), own.gpu, place_on_gpu(own));
  });
  const bool several =
      document.has_ranks() || (!tracks.empty() && tracks.front().process != tracks.back().process);
  for_each_run(
      order, [&](std::size_t track) { return tracks[track].process; },
      [&](std::span<const std::size_t> own) { add_process(tracks[own[0]].process, own, several); });
  for (std::size_t id = 0; id < all_.size(); ++id) all_[id].id = id;
  arrange();
}

std::span<const Row> RowLayout::between(int top, int bottom) const {
  const auto first = std::ranges::upper_bound(rows_, top, {}, &Row::bottom);
  return {first, std::ranges::lower_bound(first, rows_.end(), bottom, {}, &Row::top)};
}

const Row* RowLayout::row_at(int y) const {
  const std::span<const Row> found = between(y, y + 1);
  return found.empty() ? nullptr : found.data();
}

const Row* RowLayout::row_of(const analyzer::EventPlace& place) const {
  const auto row =
      std::ranges::find_if(rows_, [&](const Row& one) { return one.track == place.track; });
  return row != rows_.end() && place.lane < row->lanes ? &*row : nullptr;
}

void RowLayout::toggle(const Row& row) {
  if (!row.collapsible) return;
  all_[row.id].collapsed = !row.collapsed;
  arrange();
}

void RowLayout::expand_to(const analyzer::EventPlace& place) {
  for (Row& row : all_) {
    const bool hides_it = row.track == place.track
                              ? place.lane > 0
                              : std::ranges::find(row.members, place.track) != row.members.end();
    if (hides_it) row.collapsed = false;
  }
  arrange();
}

const Row* RowLayout::expand_process(Index process) {
  const auto heading = std::ranges::lower_bound(all_, process, {}, &Row::process);
  if (heading == all_.end() || heading->process != process) return nullptr;
  heading->collapsed = false;
  arrange();
  return &*std::ranges::lower_bound(rows_, process, {}, &Row::process);
}

void RowLayout::collapse_like(const RowLayout& other) {
  auto old = other.all_.begin();
  for (Row& row : all_) {
    while (old != other.all_.end() && old->process < row.process) ++old;
    if (old != other.all_.end() && old->process == row.process) row.collapsed = old++->collapsed;
  }
  arrange();
}

int RowLayout::same_height(const RowLayout& other, int y) const {
  const Row* old = other.row_at(y);
  if (old == nullptr) return 0;
  const auto first = std::ranges::lower_bound(rows_, old->process, {}, &Row::process);
  if (first == rows_.end()) return height();
  if (first->process != old->process) return first->top;
  return first->top + y -
         std::ranges::lower_bound(other.rows_, old->process, {}, &Row::process)->top;
}

void RowLayout::add_process(Index process, std::span<const std::size_t> tracks, bool with_heading) {
  if (with_heading) {
    add_heading(Row::Kind::kProcess, document_.trace.processes[process].label, 0, tracks);
  }
  for_each_run(
      tracks, [&](std::size_t track) { return document_.tracks[track].heading; },
      [&](std::span<const std::size_t> own) { add_group(own, with_heading ? 1 : 0); });
}

void RowLayout::add_group(std::span<const std::size_t> tracks, int depth) {
  const analyzer::Track& first = document_.tracks[tracks.front()];
  const bool on_gpu = first.gpu != analyzer::kNone;
  const bool has_heading = on_gpu || (!first.heading.empty() && tracks.size() > 1);
  if (has_heading) add_heading(Row::Kind::kGroup, first.heading, depth++, tracks);
  const std::vector<std::size_t> busiest = busiest_streams(document_, tracks);
  for (const std::size_t track : tracks) {
    add_track(track, depth, has_heading);
    if (std::ranges::count(busiest, track) > 0) add_origins(track, depth + 1);
  }
  if (!on_gpu) return;

  add_gpu_states(first, depth);
  const Index gpu = first.gpu;
  if (document_.memory[gpu].peak() == 0) return;
  all_.push_back({.kind = Row::Kind::kMemory,
                  .process = first.process,
                  .label = shared_gpus_[gpu] ? "Memory, all processes" : "Device memory",
                  .depth = depth,
                  .gpu = gpu,
                  .lane_height = text_height_ + 12,
                  .lanes = 1});
}

// One that is always off gets no row.
void RowLayout::add_gpu_states(const analyzer::Track& first, int depth) {
  for (const analyzer::GpuTrack& state : analyzer::gpu_tracks()) {
    const std::optional<double> highest = state.highest(document_.trace.gpus[first.gpu]);
    if (!highest) continue;
    all_.push_back({.kind = Row::Kind::kGpuState,
                    .process = first.process,
                    .label = std::string(state.label),
                    .depth = depth,
                    .gpu = first.gpu,
                    .state = &state,
                    .highest_state = *highest,
                    .lane_height = text_height_ + (state.unit.empty() ? 0 : 6),
                    .lanes = 1});
  }
}

void RowLayout::add_heading(Row::Kind kind, const std::string& label, int depth,
                            std::span<const std::size_t> tracks) {
  all_.push_back({.kind = kind,
                  .process = document_.tracks[tracks.front()].process,
                  .label = label,
                  .depth = depth,
                  .members = {tracks.begin(), tracks.end()},
                  .collapsible = true});
}

void RowLayout::add_track(std::size_t track, int depth, bool under_own_heading) {
  const analyzer::Track& content = document_.tracks[track];
  Row row{.process = content.process,
          .label = under_own_heading ? content.short_label : content.label,
          .depth = depth,
          .track = track,
          .lane_height = text_height_ + 4,
          .lanes = content.lanes.size(),
          .collapsible = content.lanes.size() > 1,
          .collapsed =
              content.lanes.size() > kMostLanesAtFirst || content.kind == TrackKind::kOverheads};
  // A thread that has only samples matters when another waits for it.
  if (content.stretches && !under_own_heading) row.collapsed = row.collapsible;
  if (content.kind == TrackKind::kStream) {
    row.lane_height = text_height_ + 12;
    const analyzer::FlaggedLaunches& flagged = document_.launches.flagged[content.owner];
    const analyzer::Trace& trace = document_.trace;
    if (!analyzer::few_launches(trace, content, {0, trace.duration}, kMostEventsWithTags).empty() ||
        !flagged.warnings.empty() || !flagged.notes.empty() || !flagged.standouts.empty()) {
      row.flags_height = text_height_ + 12;
    }
  }
  all_.push_back(std::move(row));
}

void RowLayout::add_origins(std::size_t track, int depth) {
  const auto add = [&](Row::Kind kind, const char* label) {
    all_.push_back({.kind = kind,
                    .process = document_.tracks[track].process,
                    .label = label,
                    .depth = depth,
                    .origins_of = track,
                    .lane_height = text_height_ + 4,
                    .lanes = 1});
  };
  if (has_operators_) add(Row::Kind::kOperators, "Operators");
  if (has_lines_) add(Row::Kind::kLines, "Lines");
}

void RowLayout::arrange() {
  rows_.clear();
  int deepest_shown = INT_MAX;
  for (Row row : all_) {
    if (row.depth > deepest_shown) continue;
    deepest_shown = row.is_heading() && row.collapsed ? row.depth : INT_MAX;
    if (row.collapsed && row.track) row.lanes = 1;
    row.top = height();
    row.height = row.is_heading() ? text_height_ + 2 * kRowPadding
                                  : row.lane_top(row.lanes) + kRowPadding - row.top;
    rows_.push_back(std::move(row));
  }
}

}  // namespace gprof::gui
