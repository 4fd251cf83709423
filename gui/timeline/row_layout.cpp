#include "gui/timeline/row_layout.h"

#include <algorithm>
#include <numeric>

namespace gprof::gui {
namespace {

constexpr int kRowPadding = 3;
constexpr std::size_t kMostLanesAtFirst = 12;

// GPU work comes first, so that a program with many threads does not push it out of sight.
int display_group(TrackKind kind) {
  switch (kind) {
    case TrackKind::kStream:
      return 0;
    case TrackKind::kUnifiedMemory:
      return 1;
    case TrackKind::kRanges:
    case TrackKind::kCalls:
      return 2;
    case TrackKind::kOverheads:
      return 3;
    case TrackKind::kPauses:
      break;
  }
  return 4;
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
    : document_(document), text_height_(text_height), order_(document.tracks.size()) {
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::stable_sort(order_, {}, [&](std::size_t track) {
    return std::pair(document.tracks[track].process, display_group(document.tracks[track].kind));
  });
  for (const std::size_t track : order_) {
    if (document.tracks[track].lanes.size() > kMostLanesAtFirst) collapsed_tracks_.insert(track);
  }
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
  if (row.track) {
    if (collapsed_tracks_.erase(*row.track) == 0) collapsed_tracks_.insert(*row.track);
  } else if (collapsed_processes_.erase(row.process) == 0) {
    collapsed_processes_.insert(row.process);
  }
  arrange();
}

void RowLayout::expand_to(const analyzer::EventPlace& place) {
  collapsed_processes_.erase(document_.tracks[place.track].process);
  if (place.lane > 0) collapsed_tracks_.erase(place.track);
  arrange();
}

void RowLayout::arrange() {
  const std::vector<analyzer::Track>& tracks = document_.tracks;
  const bool several = !tracks.empty() && tracks.front().process != tracks.back().process;
  rows_.clear();
  for (const std::size_t track : order_) {
    const Index process = tracks[track].process;
    const bool collapsed = collapsed_processes_.contains(process);
    if (several && (rows_.empty() || rows_.back().process != process)) {
      rows_.push_back({.process = process,
                       .top = height(),
                       .height = text_height_ + 2 * kRowPadding,
                       .collapsible = true,
                       .collapsed = collapsed});
    }
    if (!collapsed) rows_.push_back(track_row(track));
  }
}

Row RowLayout::track_row(std::size_t track) const {
  const analyzer::Track& content = document_.tracks[track];
  Row row{.process = content.process,
          .track = track,
          .top = height(),
          .lane_height = text_height_ + 4,
          .collapsible = content.lanes.size() > 1,
          .collapsed = collapsed_tracks_.contains(track)};
  row.lanes = row.collapsed ? 1 : content.lanes.size();
  if (content.kind == TrackKind::kStream) {
    row.lane_height = text_height_ + 12;
    const analyzer::FlaggedLaunches& flagged = document_.launches.flagged[content.owner];
    const analyzer::Trace& trace = document_.trace;
    if (!analyzer::few_launches(trace, content, {0, trace.duration}, kMostEventsWithTags).empty() ||
        !flagged.warnings.empty() || !flagged.notes.empty()) {
      row.flags_height = text_height_ + 12;
    }
  }
  row.height = row.lane_top(row.lanes) + kRowPadding - row.top;
  return row;
}

}  // namespace gprof::gui
