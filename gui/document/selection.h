#pragma once

#include <QObject>
#include <optional>

#include "analyzer/queries/window_totals.h"
#include "gui/document/task.h"
#include "gui/document/view.h"

namespace gprof::gui {

// What is selected in one document. Panes talk to this, and never to each other. A finding, its
// kernel, a shape and one launch of it are selected together, whichever of them was chosen. Apart
// from those, a range of time may be selected, and then every table and plot holds only what ran in
// it.
class Selection : public QObject {
  Q_OBJECT

 public:
  enum class Zoom { kStay, kToEvent };

  Selection(const Document& document, QWidget* owner);

  [[nodiscard]] std::optional<Index> finding() const { return finding_; }
  [[nodiscard]] std::optional<Index> kernel() const { return kernel_; }
  // Null unless a kernel is selected.
  [[nodiscard]] const analyzer::ShapeStats* shape() const { return shape_; }
  // For panes that are about a kernel: with none selected, the main shape of the top kernel in the
  // range. Null if no kernel ran.
  [[nodiscard]] const analyzer::ShapeStats* shape_or_top() const;
  [[nodiscard]] std::optional<EventRef> event_ref() const { return event_; }
  // The user's line on the host: the one that was chosen, or the finding's, or else the event's.
  [[nodiscard]] const std::optional<analyzer::HostPlace>& host_line() const { return line_; }
  [[nodiscard]] bool zoomed() const { return zoomed_; }  // the last choice asked for that
  [[nodiscard]] std::optional<Span> range() const { return range_; }
  // Null with no range, and until they have been counted.
  [[nodiscard]] const analyzer::WindowTotals* range_totals() const {
    return totals_ ? &*totals_ : nullptr;
  }

  // False if its kernel did not run in the range.
  [[nodiscard]] bool lists(const analyzer::Finding& finding) const;

  void select_first();  // the first finding that is listed, or else the top kernel
  void select_finding(Index finding, Zoom zoom);
  void select_kernel(Index kernel, Zoom zoom);
  void select_shape(const analyzer::ShapeStats& shape);
  void select_event(EventRef event, Zoom zoom);
  void select_line(const analyzer::HostPlace& line, std::optional<EventRef> example);
  // What the range leaves out gives way to the first that it lists.
  void select_range(std::optional<Span> range);
  void clear();  // leaves the range

  // The same choices, from a document with other ranks unfolded. What was chosen in a folded rank,
  // and has waited for it, is now zoomed to.
  void take_over(const Selection& old);
  void stop_waiting() { awaits_rank_ = false; }

 signals:
  void changed();
  // These two follow changed().
  void zoom_wanted();
  void finding_chosen();

  void range_changed();
  void range_totals_changed();

  // Any pane may emit these.
  void view_wanted(gprof::gui::View view);
  void span_wanted(gprof::analyzer::Span span);      // on the timeline
  void rank_wanted(gprof::analyzer::Index process);  // unfolded, and in view on the timeline
  void trial_wanted(const QString& launch, const QString& source);  // both are suggestions

 private:
  [[nodiscard]] std::optional<Index> top_kernel() const;
  void set_finding(Index finding);
  void set_kernel(std::optional<Index> kernel);
  void set_launch(std::optional<Index> launch);
  void set_example(const analyzer::Finding& finding, std::optional<Span> range);
  void set_shape(Index shape);  // kNone for that of the launch
  void ask_for_rank(Index process);
  void ask_for_rank_with(const analyzer::ShapeStats& shape);
  void keep_within_range();
  void announce(Zoom zoom);

  const Document& document_;
  std::optional<Index> finding_;
  std::optional<Index> kernel_;
  const analyzer::ShapeStats* shape_ = nullptr;
  std::optional<EventRef> event_;
  std::optional<analyzer::HostPlace> line_;
  bool emptied_by_range_ = false;
  bool zoomed_ = false;
  bool awaits_rank_ = false;
  std::optional<Span> range_;
  std::optional<analyzer::WindowTotals> totals_;
  Task counting_;
};

}  // namespace gprof::gui
