// The timeline from top to bottom: which rows there are, and how tall. No Qt.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <vector>

#include "gui/document/document.h"

namespace gprof::gui {

// Launches get name tags only while their stream has no more events in view than this.
inline constexpr std::size_t kMostEventsWithTags = 200;

// A track, or the heading of a process.
struct Row {
  Index process = 0;
  std::optional<std::size_t> track;  // in Document::tracks
  int top = 0;
  int height = 0;
  int flags_height = 0;  // of the strip above the lanes; 0 if it has no use for flags or tags
  int lane_height = 0;
  std::size_t lanes = 0;  // those shown
  bool collapsible = false;
  bool collapsed = false;

  [[nodiscard]] int bottom() const { return top + height; }
  [[nodiscard]] int lane_top(std::size_t lane) const;
  [[nodiscard]] std::optional<std::size_t> lane_at(int y) const;
};

class RowLayout {
 public:
  RowLayout(const Document& document, int text_height);

  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  [[nodiscard]] int height() const { return rows_.empty() ? 0 : rows_.back().bottom(); }
  [[nodiscard]] std::span<const Row> between(int top, int bottom) const;
  [[nodiscard]] const Row* row_at(int y) const;
  // Null if that lane is collapsed out of sight.
  [[nodiscard]] const Row* row_of(const analyzer::EventPlace& place) const;

  // A collapsed process shows only its heading, and a collapsed track only its first lane.
  void toggle(const Row& row);
  void expand_to(const analyzer::EventPlace& place);

 private:
  void arrange();
  [[nodiscard]] Row track_row(std::size_t track) const;

  const Document& document_;
  int text_height_;
  std::vector<std::size_t> order_;
  std::set<Index> collapsed_processes_;
  std::set<std::size_t> collapsed_tracks_;
  std::vector<Row> rows_;
};

}  // namespace gprof::gui
