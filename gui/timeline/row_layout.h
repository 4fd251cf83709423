// The timeline from top to bottom: which rows there are, and how tall. No Qt.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analyzer/present/gpu_tracks.h"
#include "gui/document/document.h"

namespace gprof::gui {

// Launches get name tags only while their stream has no more events in view than this.
inline constexpr std::size_t kMostEventsWithTags = 200;

// Each process has a group for each GPU that it uses, and for each thread with several tracks.
struct Row {
  enum class Kind { kProcess, kGroup, kTrack, kMemory, kGpuState, kLines, kOperators };

  Kind kind = Kind::kTrack;
  Index process = 0;
  std::string label;                      // safe text
  int depth = 0;                          // how many headings it is under
  std::optional<std::size_t> track;       // in Document::tracks
  std::vector<std::size_t> members;       // of a heading: the tracks under it
  std::optional<std::size_t> origins_of;  // of lines or operators: their stream's track
  Index gpu = 0;                          // of a memory row, or of one with a GPU's state
  const analyzer::GpuTrack* state = nullptr;
  double highest_state = 0;
  int top = 0;
  int height = 0;
  int flags_height = 0;  // of the strip above the lanes; 0 if it has no use for flags or tags
  int lane_height = 0;
  std::size_t lanes = 0;  // those shown
  bool collapsible = false;
  bool collapsed = false;
  std::size_t id = 0;  // stays the same as rows collapse

  [[nodiscard]] bool is_heading() const { return kind <= Kind::kGroup; }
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

  // A collapsed heading shows its tracks merged into one, and a collapsed track its first lane.
  void toggle(const Row& row);
  void expand_to(const analyzer::EventPlace& place);
  const Row* expand_process(Index process);  // returns its first row, if it has any

  // `other` is of the same job, with other ranks unfolded.
  void collapse_like(const RowLayout& other);
  [[nodiscard]] int same_height(const RowLayout& other, int y) const;

 private:
  void add_process(Index process, std::span<const std::size_t> tracks, bool with_heading);
  void add_group(std::span<const std::size_t> tracks, int depth);
  void add_heading(Row::Kind kind, const std::string& label, int depth,
                   std::span<const std::size_t> tracks);
  void add_track(std::size_t track, int depth, bool under_own_heading);
  void add_gpu_states(const analyzer::Track& first, int depth);
  void add_origins(std::size_t track, int depth);
  void arrange();

  const Document& document_;
  int text_height_;
  std::vector<bool> shared_gpus_;  // for each of Trace::gpus: whether several processes use it
  bool has_lines_ = false;
  bool has_operators_ = false;
  std::vector<Row> all_;  // as if nothing were collapsed; they have no place yet
  std::vector<Row> rows_;
};

}  // namespace gprof::gui
