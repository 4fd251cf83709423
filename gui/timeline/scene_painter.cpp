#include "gui/timeline/scene_painter.h"

#include <QImage>
#include <QPaintEngine>
#include <QPainter>
#include <algorithm>
#include <array>
#include <cmath>

#include "analyzer/text/units.h"
#include "gui/timeline/event_colours.h"
#include "gui/timeline/lane_layout.h"
#include "gui/timeline/launch_tags.h"
#include "gui/timeline/level_painter.h"
#include "gui/timeline/origin_painter.h"
#include "gui/timeline/overlays.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/row_delegate.h"

namespace gprof::gui {
namespace {

constexpr int kTextInset = 4;
constexpr double kFaintestCrowd = 0.45;  // so that a lone speck still shows

class ScenePainter {
 public:
  ScenePainter(QPainter& painter, const Scene& scene, const Theme& theme)
      : painter_(painter),
        scene_(scene),
        document_(scene.document),
        area_(scene.area),
        theme_(theme),
        text_height_(painter.fontMetrics().height()),
        shortest_text_(painter.fontMetrics().averageCharWidth() * 5) {}

  std::vector<Handle> paint() {
    const std::span<const Row> rows =
        scene_.rows.between(scene_.scroll, scene_.scroll + area_.height());
    painter_.setClipRect(area_);
    if (scene_.rows.rows().empty()) {
      paint_text(painter_, area_,
                 document_.is_partial() ? "Click a rank above to unfold it here."
                                        : "This trace holds no timed events.",
                 theme_.muted, Qt::AlignHCenter);
    }
    paint_time_between_windows();
    paint_pauses(rows);
    for (const Row& row : rows) {
      if (row.track) paint_track(row);
      if (row.origins_of) paint_origins(painter_, scene_, row, theme_);
      if (row.kind == Row::Kind::kMemory) paint_memory(painter_, scene_, row, theme_);
      if (row.kind == Row::Kind::kGpuState) paint_gpu_state(painter_, scene_, row, theme_);
      if (row.is_heading()) paint_heading(row);
    }
    paint_overlays(painter_, scene_, rows, theme_);
    return std::move(handles_);
  }

 private:
  [[nodiscard]] QRect rect_of(const Piece& piece, int top, int height) const {
    const int left = qRound(piece.left);
    return {area_.left() + left, top, qRound(piece.right) - left, height};
  }

  // Or it would look idle.
  void paint_time_between_windows() {
    const analyzer::SpanSet between = analyzer::time_between_windows(document_.trace);
    const auto pixel = [&](Time time) {
      return area_.left() + qRound(std::clamp(scene_.scale.x_of(time), 0.0, scene_.scale.width));
    };
    for (const Span& gap : between.spans()) {
      painter_.fillRect(pixel(gap.start), area_.top(), pixel(gap.end) - pixel(gap.start),
                        area_.height(), QBrush(theme_.grey(0.25), Qt::BDiagPattern));
    }
  }

  // Behind all the rows of the process that was held: hatched, or a seam where folded.
  void paint_pauses(std::span<const Row> rows) {
    const QColor colour = pause_colour(theme_);
    for (const analyzer::Track& track : document_.tracks) {
      if (track.kind != TrackKind::kPauses) continue;
      const auto first = std::ranges::lower_bound(rows, track.process, {}, &Row::process);
      const auto last = std::ranges::upper_bound(rows, track.process, {}, &Row::process);
      if (first == last) continue;
      const int top = scene_.to_widget_y(first->top);
      const int height = (last - 1)->bottom() - first->top;
      for (const Piece& piece : lay_out_lane(track.lanes.front(), scene_.scale)) {
        const QRect band = rect_of(piece, top, height) & area_;
        if (band.width() > 3) {
          painter_.fillRect(band, QBrush(blend(theme_.base, colour, 0.6), Qt::BDiagPattern));
        } else {
          painter_.fillRect(band.left(), band.top(), 1, band.height(),
                            QBrush(colour, Qt::Dense4Pattern));
        }
      }
    }
  }

  // Collapsed, it shows what its GPU did, or else its threads.
  void paint_heading(const Row& row) {
    const int top = scene_.to_widget_y(row.top);
    painter_.fillRect(area_.left(), top, area_.width(), row.height, heading_colour(row, theme_));
    if (!row.collapsed) return;
    const bool on_gpu = document_.tracks[row.members.front()].gpu != analyzer::kNone;
    for (const std::size_t member : row.members) {
      const analyzer::Track& track = document_.tracks[member];
      if (on_gpu && track.kind != TrackKind::kStream) continue;
      for (const Piece& piece : lay_out_lane(track.lanes.front(), scene_.scale)) {
        painter_.fillRect(rect_of(piece, top + 5, row.height - 11),
                          colour_in_scene({track.kind, piece.row}));
      }
    }
  }

  // However thin they are, and whatever is around them.
  void paint_standouts(const Row& row, const analyzer::Track& track) {
    for (const Index launch : document_.launches.flagged[track.owner].standouts) {
      if (!analyzer::is_during(document_.trace.ops[launch].span, scene_.scale.window())) continue;
      const EventRef event{TrackKind::kStream, launch};
      const std::optional<QRect> box = scene_.box_of(event);
      if (!box || box->width() > 3) continue;
      const QRect post = box->adjusted(0, -row.flags_height / 3, 0, 0);
      painter_.fillRect(post.adjusted(-1, 0, 1, 0), theme_.base);
      painter_.fillRect(post, blend(colour_in_scene(event), theme_.text, 0.35));
      handles_.push_back({post.adjusted(-3, 0, 3, 0), event});
    }
  }

  void paint_track(const Row& row) {
    const analyzer::Track& track = document_.tracks[*row.track];
    tagged_ = row.flags_height > 0 ? paint_tags(row, track) : analyzer::Launches{};
    for (std::size_t lane = row.lane_at(scene_.scroll).value_or(0); lane < row.lanes; ++lane) {
      const int top = scene_.to_widget_y(row.lane_top(lane));
      if (top > area_.bottom()) break;
      paint_lane(track.kind, track.lanes[lane], top, row.lane_height - 1);
    }
    if (row.flags_height > 0 && tagged_.empty()) {
      paint_standouts(row, track);
      paint_flags(row, track);
    }
    // A tag must not point at a hairline.
    for (const Index launch : tagged_) {
      const EventRef event{TrackKind::kStream, launch};
      const std::optional<QRect> box = scene_.box_of(event);
      if (box && box->width() <= 3) painter_.fillRect(*box, colour_in_scene(event));
    }
  }

  void paint_lane(TrackKind kind, const analyzer::Lane& lane, int top, int height) {
    const std::vector<Piece> pieces = lay_out_lane(lane, scene_.scale);
    paint_crowds(kind, pieces, top, height);
    for (std::size_t at = 0; at < pieces.size(); ++at) {
      if (pieces[at].crowd) continue;
      const double next = at + 1 < pieces.size() ? pieces[at + 1].left : scene_.scale.width;
      paint_box({kind, pieces[at].row}, rect_of(pieces[at], top, height),
                static_cast<int>(next - pieces[at].right));
    }
  }

  // One row of pixels, stretched over the lane.
  void paint_crowds(TrackKind kind, const std::vector<Piece>& pieces, int top, int height) {
    if (std::ranges::none_of(pieces, &Piece::crowd)) return;
    QImage columns(area_.width(), 1, QImage::Format_ARGB32_Premultiplied);
    columns.fill(Qt::transparent);
    auto* pixels = reinterpret_cast<QRgb*>(columns.bits());
    for (const Piece& piece : pieces) prefetch_colour(document_, {kind, piece.row});
    for (const Piece& piece : pieces) {
      if (!piece.crowd || piece.left >= columns.width()) continue;
      QColor colour = colour_in_scene({kind, piece.row});
      if (kind != TrackKind::kStream) colour = blend(colour, theme_.text, 0.15);
      colour.setAlpha(qRound(255 * std::lerp(kFaintestCrowd, 1.0, piece.busy)));
      pixels[static_cast<int>(piece.left)] = qPremultiply(colour.rgba());
    }
    painter_.drawImage(QRect(area_.left(), top, area_.width(), height), columns);
  }

  // `room` is the gap after it.
  void paint_box(EventRef event, QRect box, int room) {
    const QColor colour = colour_in_scene(event);
    const bool by_profiler =
        event.kind == TrackKind::kPauses ||
        (event.kind == TrackKind::kStream && !document_.trace.ops[event.row].has_true_duration());
    if (room < 1 && box.width() > 3) box.adjust(0, 0, -1, 0);
    const QColor fill = by_profiler && box.width() > 3 ? blend(theme_.base, colour, 0.4) : colour;
    painter_.fillRect(box, fill);
    if (by_profiler) painter_.fillRect(box, QBrush(colour, Qt::BDiagPattern));

    const QRect inside = (box & area_).adjusted(kTextInset, 0, -kTextInset, 0);
    const QRect beside(box.right() + 1 + kTextInset, box.top(), room - 3 * kTextInset,
                       box.height());
    if (inside.width() >= shortest_text_) {
      paint_box_text(event, inside, ink_on(fill));
    } else if (beside.width() >= shortest_text_ && wants_caption(event)) {
      const QString name = name_of(event);
      if (width_of(name) <= beside.width()) paint_caption(event, beside, name, theme_.muted);
    }
  }

  void paint_box_text(EventRef event, const QRect& inside, const QColor& ink) {
    QString name = name_of(event);
    // Cut short, all steps' names would read alike.
    if (event.kind == TrackKind::kStretches &&
        document_.tables.stretches[event.row].kind == analyzer::StretchKind::kStep &&
        painter_.fontMetrics().horizontalAdvance(name) > inside.width()) {
      name = name.section(' ', -1);
    }
    const int used = paint_text(painter_, inside, name, ink);
    // Other durations need words: a host's leaves out pauses, and a hatched launch's is untrue.
    if (event.kind != TrackKind::kStream || !document_.trace.ops[event.row].has_true_duration())
      return;
    const QString duration = duration_of(event);
    if (used + 3 * kTextInset + painter_.fontMetrics().horizontalAdvance(duration) <
        inside.width()) {
      paint_text(painter_, inside, duration, ink, Qt::AlignRight);
    }
  }

  void paint_caption(EventRef event, QRect space, const QString& text, const QColor& colour) {
    space.setWidth(paint_text(painter_, space, text, colour));
    handles_.push_back({space, event});
  }

  // The thin launches in view, if there is room to name them all. A flagged launch that is wide
  // leaves the strip to its finding.
  [[nodiscard]] analyzer::Launches launches_to_tag(const analyzer::Track& track) const {
    analyzer::Launches thin;
    for (const Index row : analyzer::few_launches(document_.trace, track, scene_.scale.window(),
                                                  kMostEventsWithTags)) {
      const EventRef launch{TrackKind::kStream, row};
      if (!holds_its_name(launch)) {
        thin.push_back(row);
      } else if (flag_of(launch)) {
        return {};
      }
    }
    return thin;
  }

  // Returns the launches that got a tag: all the thin ones, or none.
  analyzer::Launches paint_tags(const Row& row, const analyzer::Track& track) {
    analyzer::Launches launches = launches_to_tag(track);
    std::vector<TagPlace> places;
    for (const Index launch : launches) {
      const EventRef event{TrackKind::kStream, launch};
      const double width =
          width_of(name_of(event)) + 3 * kTextInset + (flag_of(event) ? text_height_ : 0);
      places.push_back({middle_of(launch) - width / 2, width});
    }
    const std::vector<double> lefts = spread_tags(places, area_.width() - 1, kTextInset);
    launches.resize(lefts.size());
    const int lane_top = scene_.to_widget_y(row.lane_top(0));
    for (std::size_t at = 0; at < lefts.size(); ++at) {
      paint_tag({TrackKind::kStream, launches[at]},
                QRect(area_.left() + qRound(lefts[at]), lane_top - row.flags_height,
                      qRound(places[at].width), text_height_ + 4),
                lane_top);
    }
    return launches;
  }

  void paint_tag(EventRef launch, const QRect& tag, int lane_top) {
    const QColor colour = colour_in_scene(launch);
    const bool selected = scene_.selected == launch;
    const double x = area_.left() + middle_of(launch.row) + 1;
    const double from = std::max(std::min(x, tag.right() - 12.0), tag.left() + 12.0);
    painter_.save();
    painter_.setRenderHint(QPainter::Antialiasing);
    painter_.setPen(colour);
    painter_.drawLine(QPointF(from, tag.bottom() + 1), QPointF(x, lane_top));
    if (selected) painter_.setPen(QPen(theme_.text, 1.5));
    painter_.setBrush(theme_.tint(colour));
    painter_.drawRoundedRect(QRectF(tag).adjusted(0.5, 0.5, -0.5, -0.5), 3, 3);
    painter_.restore();

    QRect text = tag;
    if (const std::optional<Severity> flag = flag_of(launch)) {
      const int side = text_height_ - 2;
      paint_flag(painter_, QRect(tag.left() + kTextInset, tag.top() + 3, side, side), *flag,
                 theme_);
      text.setLeft(tag.left() + text_height_);
    }
    paint_text(painter_, text, name_of(launch), theme_.text, Qt::AlignHCenter);
    handles_.push_back({tag, launch});
  }

  // Smoothing a thousand triangles would take longer than all the lanes, so each kind is drawn
  // once.
  void paint_one_of_many_flags(const QRect& square, Severity severity) {
    if (painter_.paintEngine()->type() != QPaintEngine::Raster) {
      return paint_flag(painter_, square, severity, theme_);
    }
    QImage& flag = flag_images_[static_cast<std::size_t>(severity)];
    if (flag.isNull()) {
      const double density = painter_.deviceTransform().m11();
      flag = QImage(square.size().grownBy({1, 0, 1, 0}) * density,
                    QImage::Format_ARGB32_Premultiplied);
      flag.setDevicePixelRatio(density);
      flag.fill(Qt::transparent);
      QPainter on_flag(&flag);
      paint_flag(on_flag, QRect({1, 0}, square.size()), severity, theme_);
    }
    painter_.drawImage(square.topLeft() - QPoint(1, 0), flag);
  }

  // Each flag names its kernel or, once the box below can do that, the finding.
  void paint_flags(const Row& row, const analyzer::Track& track) {
    const int size = text_height_;
    const int top = scene_.to_widget_y(row.lane_top(0)) - size - 2;
    const std::vector<FlagMark> marks = lay_out_flags(
        document_.trace, document_.launches.flagged[track.owner], scene_.scale, size + 1);
    for (std::size_t at = 0; at < marks.size(); ++at) {
      const EventRef launch{TrackKind::kStream, marks[at].launch};
      const QRect square(area_.left() + qRound(marks[at].x) - size / 2 + 1, top, size, size);
      paint_one_of_many_flags(square, marks[at].severity);
      handles_.push_back({square, launch});

      const double next = at + 1 < marks.size() ? marks[at + 1].x : scene_.scale.width;
      const QRect beside(square.right() + kTextInset, top,
                         static_cast<int>(next - marks[at].x) - size - 2 * kTextInset, size);
      if (beside.width() < shortest_text_) continue;
      QString text = name_of(launch);
      if (holds_its_name(launch)) {
        const Index finding = *document_.worst_finding_of(*document_.kernel_of(launch));
        text = shown(document_.analysis.findings[finding].title);
        if (width_of(text) > beside.width()) continue;
      }
      paint_caption(launch, beside, text, theme_.text);
    }
  }

  [[nodiscard]] QColor colour_in_scene(EventRef event) const {
    const QColor colour = colour_of(document_, event, theme_);
    return scene_.search && !scene_.search->matches(event) ? faded(colour, theme_) : colour;
  }

  [[nodiscard]] std::optional<Severity> flag_of(EventRef event) const {
    const std::optional<Index> kernel = document_.kernel_of(event);
    return kernel ? document_.analysis.kernel_flags[*kernel] : std::nullopt;
  }

  // A flag or a tag names its launch already. One pause's length would be read as that of all the
  // pauses folded into the same seam.
  [[nodiscard]] bool wants_caption(EventRef event) const {
    if (event.kind == TrackKind::kStretches) return false;
    if (event.kind != TrackKind::kStream) return event.kind != TrackKind::kPauses;
    return !flag_of(event) && !std::ranges::binary_search(tagged_, event.row);
  }

  [[nodiscard]] bool holds_its_name(EventRef launch) const {
    return scene_.scale.width_of(document_.trace.ops[launch.row].span) >
           width_of(name_of(launch)) + 2 * kTextInset;
  }

  [[nodiscard]] double middle_of(Index launch) const {
    const Span span = document_.trace.ops[launch].span;
    return scene_.scale.x_of(span.start) + scene_.scale.width_of(span) / 2;
  }

  [[nodiscard]] int width_of(const QString& text) const {
    return painter_.fontMetrics().horizontalAdvance(text);
  }

  [[nodiscard]] QString duration_of(EventRef event) const {
    return shown(analyzer::format_duration(analyzer::span_of(document_.tables, event).duration()));
  }

  // A pause's row says what it is; its width, once folded, no longer says how long.
  [[nodiscard]] QString name_of(EventRef event) const {
    if (event.kind == TrackKind::kPauses) return duration_of(event);
    return shown(analyzer::event_name(document_.tables, event));
  }

  QPainter& painter_;
  const Scene& scene_;
  const Document& document_;
  const QRect& area_;
  const Theme& theme_;
  int text_height_;
  int shortest_text_;
  analyzer::Launches tagged_;          // in the track being painted
  std::array<QImage, 2> flag_images_;  // by Severity
  std::vector<Handle> handles_;
};

}  // namespace

std::vector<Handle> paint_scene(QPainter& painter, const Scene& scene, const Theme& theme) {
  return ScenePainter(painter, scene, theme).paint();
}

}  // namespace gprof::gui
