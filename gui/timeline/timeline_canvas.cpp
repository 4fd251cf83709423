#include "gui/timeline/timeline_canvas.h"

#include <QEvent>
#include <algorithm>

#include "gui/widgets/plain_text.h"

namespace gprof::gui {
namespace {

constexpr double kEventShare = 0.3;     // of the width, for an event zoomed to
constexpr double kGpuWorkShare = 0.94;  // leaves room for a flag at either end
constexpr Time kInstantContext = 500;   // shown on each side of an event with no duration

}  // namespace

TimelineCanvas::TimelineCanvas(const Document& document, Selection& selection)
    : document_(document),
      selection_(selection),
      scene_{.document = document,
             .rows = RowLayout(document, fontMetrics().height()),
             .scale = {.axis = &document.without_pauses, .duration = document.trace.duration}},
      plot_(scene_, this),
      linking_(document, this) {
  setAccessibleName("Timeline");
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
  setMinimumHeight(ruler_height() * 3);
  names_width_ = fontMetrics().averageCharWidth() * 16;
  for (const Row& row : scene_.rows.rows()) {
    if (row.kind == Row::Kind::kProcess) continue;  // its name runs on over the lanes
    names_width_ = std::max(names_width_, scene_.indent_of(row, fontMetrics().height()) +
                                              fontMetrics().horizontalAdvance(shown(row.label)));
  }
  names_width_ += fontMetrics().height();

  connect(&selection, &Selection::changed, this, &TimelineCanvas::follow_selection);
  connect(&selection, &Selection::zoom_wanted, this, &TimelineCanvas::zoom_to_selection);
  connect(&selection, &Selection::range_changed, this, [this] {
    scene_.range = selection_.range();
    redraw();
  });
  connect(&selection, &Selection::span_wanted, this,
          [this](Span span) { jump_to(span, 2 * kEventShare); });
  scene_.range = selection.range();
  follow_selection();
  show_gpu_work();
  // A program may upload its data long before it computes.
  const Span kernels = document.launches.kernel_work;
  if (kernels.duration() > 0 && scene_.scale.width_of(kernels) < scene_.scale.width / 3) {
    jump_to(kernels, kGpuWorkShare);
  }
  earlier_views_.clear();
  // Later, when it has its size. By then a stretch of time may have been asked for instead.
  const auto zoom_if_wanted = [this] {
    if (selection_.zoomed()) zoom_to_selection();
  };
  if (selection.zoomed()) QMetaObject::invokeMethod(this, zoom_if_wanted, Qt::QueuedConnection);
}

int TimelineCanvas::most_scroll() const {
  return std::max(scene_.rows.height() - scene_.area.height(), 0);
}

QSize TimelineCanvas::sizeHint() const {
  return {names_width_ * 4, std::max(ruler_height() + scene_.rows.height(), minimumHeight())};
}

void TimelineCanvas::set_folds_pauses(bool fold) {
  if (fold == folds_pauses()) return;
  scene_.scale.change_axis(fold ? &document_.without_pauses : &real_time_);
  redraw();
}

void TimelineCanvas::show_gpu_work() {
  const Span work =
      document_.is_partial() ? document_.analysis.times.work : document_.launches.gpu_work;
  jump_to(work.valid() ? work : Span{0, document_.trace.duration}, kGpuWorkShare);
}

void TimelineCanvas::show_whole_run() {
  jump_to({0, document_.trace.duration}, 1 - 2 * TimeScale::kMargin);
}

void TimelineCanvas::zoom_to_selection() {
  if (!scene_.selected) return;
  Span span = analyzer::span_of(document_.tables, *scene_.selected);
  if (!span.valid()) return;
  if (span.duration() == 0) span = {span.start - kInstantContext, span.end + kInstantContext};
  jump_to(span, kEventShare);
  bring_selection_into_view();
}

void TimelineCanvas::show_neighbours() {
  constexpr Index kOnEachSide = 5;
  if (!scene_.selected || scene_.selected->kind != TrackKind::kStream) return zoom_to_selection();
  const std::vector<analyzer::GpuOp>& ops = document_.trace.ops;
  const Index row = scene_.selected->row;
  const Span first = ops[row - std::min(row, kOnEachSide)].span;
  const Span last = ops[std::min<std::size_t>(row + kOnEachSide, ops.size() - 1)].span;
  if (!first.valid()) return zoom_to_selection();
  jump_to({first.start, std::max(last.end, ops[row].span.end)}, kGpuWorkShare);
  bring_selection_into_view();
}

void TimelineCanvas::zoom_to_range() {
  if (scene_.range) jump_to(*scene_.range, kGpuWorkShare);
}

void TimelineCanvas::zoom(double factor) {
  double anchor = scene_.scale.width / 2;
  if (scene_.selected) {
    const Span span = analyzer::span_of(document_.tables, *scene_.selected);
    const double middle = scene_.scale.x_of(span.start) + scene_.scale.width_of(span) / 2;
    if (middle >= 0 && middle <= scene_.scale.width) anchor = middle;
  }
  scene_.scale.zoom(factor, anchor);
  redraw();
}

void TimelineCanvas::pan(double pixels) {
  scene_.scale.pan(pixels);
  redraw();
}

void TimelineCanvas::scroll_to(int scroll) {
  if (scroll == scene_.scroll) return;
  scene_.scroll = scroll;
  redraw();
}

void TimelineCanvas::step_through_launches(int step) {
  if (!selection_.kernel() || !scene_.selected) return;
  const analyzer::Launches& launches = document_.launches.by_kernel[*selection_.kernel()];
  const auto next =
      std::ranges::lower_bound(launches, scene_.selected->row) - launches.begin() + step;
  if (next < 0 || next >= std::ssize(launches)) return;
  selection_.select_event({TrackKind::kStream, launches[next]}, Selection::Zoom::kStay);
  bring_selection_into_view();
}

void TimelineCanvas::follow_link() {
  if (!scene_.selected) return;
  EventRef other{TrackKind::kCalls, analyzer::kNone};
  if (scene_.selected->kind == TrackKind::kStream) {
    other.row = document_.trace.ops[scene_.selected->row].call;
  } else if (!scene_.launched.empty()) {
    other = {TrackKind::kStream, scene_.launched.front()};
  }
  if (other.row == analyzer::kNone) return;
  selection_.select_event(other, Selection::Zoom::kStay);
  bring_selection_into_view();
}

void TimelineCanvas::show_process(Index process) {
  if (const Row* heading = scene_.rows.expand_process(process)) scene_.scroll = heading->top;
  redraw();
}

void TimelineCanvas::take_view_of(const TimelineCanvas& other) {
  // The folds are those of the ranks that are loaded, so only real times carry over.
  const auto adopt = [&](const TimeScale& old) {
    TimeScale scale = scene_.scale;
    scale.axis = old.axis == &other.real_time_ ? &real_time_ : &document_.without_pauses;
    scale.show(old.window());
    return scale;
  };
  scene_.scale = adopt(other.scene_.scale);
  for (const TimeScale& earlier : other.earlier_views_) earlier_views_.push_back(adopt(earlier));
  scene_.rows.collapse_like(other.scene_.rows);
  scene_.scroll = scene_.rows.same_height(other.scene_.rows, other.scene_.scroll);
  redraw();
}

void TimelineCanvas::set_search(std::shared_ptr<const analyzer::NameFilter> search) {
  scene_.search = std::move(search);
  redraw();
}

void TimelineCanvas::follow_selection() {
  scene_.selected = selection_.event_ref();
  scene_.launched.clear();
  linking_.cancel();
  redraw();
  if (!scene_.selected || scene_.selected->kind != TrackKind::kCalls) return;
  linking_.start(
      document_.trace.ops.size(),
      [&document = document_, call = scene_.selected->row](const Cancellation&) {
        return analyzer::work_of_call(document.trace, document.launches, call);
      },
      [this](std::vector<Index> work) {
        scene_.launched = std::move(work);
        redraw();
      });
}

bool TimelineCanvas::event(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) redraw();
  // Tooltips follow the pointer at once; the default handler would hide them.
  return event->type() == QEvent::ToolTip || QWidget::event(event);
}

void TimelineCanvas::resizeEvent(QResizeEvent* /*event*/) {
  scene_.area = rect().adjusted(std::min(names_width_, width() / 4), ruler_height(), 0, 0);
  scene_.scale.width = std::max(scene_.area.width(), 1);
  redraw();
}

int TimelineCanvas::ruler_height() const {
  return fontMetrics().height() + 8;
}

void TimelineCanvas::redraw() {
  scene_.scroll = std::clamp(scene_.scroll, 0, most_scroll());
  plot_.redraw();
  emit view_changed();
}

void TimelineCanvas::jump_to(Span span, double share_of_width) {
  const TimeScale before = scene_.scale;
  const bool folded_away = span.duration() > 0 && before.width_of(span) == 0;
  if (folded_away) scene_.scale.axis = &real_time_;
  scene_.scale.show(span, share_of_width);
  if (scene_.scale.start != before.start || scene_.scale.length != before.length) {
    earlier_views_.push_back(before);
  }
  redraw();
}

void TimelineCanvas::go_back() {
  if (earlier_views_.empty()) return;
  earlier_views_.back().width = scene_.scale.width;
  scene_.scale = earlier_views_.back();
  earlier_views_.pop_back();
  redraw();
}

void TimelineCanvas::bring_selection_into_view() {
  if (!scene_.selected) return;
  const auto place = analyzer::place_of(document_.tables, document_.tracks, *scene_.selected);
  if (!place) return;
  scene_.rows.expand_to(*place);
  const Row& row = *scene_.rows.row_of(*place);
  const int top = place->lane == 0 ? row.top : row.lane_top(place->lane);
  if (top < scene_.scroll || row.lane_top(place->lane + 1) > scene_.scroll + scene_.area.height()) {
    scene_.scroll = top - scene_.area.height() / 4;
  }
  TimeScale& scale = scene_.scale;
  const Span span = analyzer::span_of(document_.tables, *scene_.selected);
  if (scale.x_of(span.start) < 0 || scale.x_of(span.end) > scale.width) {
    scale.pan(scale.x_of(span.start) + (scale.width_of(span) - scale.width) / 2);
  }
  redraw();
}

void TimelineCanvas::step_along_lane(int step) {
  if (!scene_.selected) return;
  const auto place = analyzer::place_of(document_.tables, document_.tracks, *scene_.selected);
  if (!place) return;
  const analyzer::Lane& lane = document_.tracks[place->track].lanes[place->lane];
  const std::size_t next = place->position + step;  // wraps, before the first
  if (next >= lane.size()) return;
  selection_.select_event({scene_.selected->kind, lane.row(next)}, Selection::Zoom::kStay);
  bring_selection_into_view();
}

}  // namespace gprof::gui
