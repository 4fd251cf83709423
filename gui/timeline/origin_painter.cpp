#include "gui/timeline/origin_painter.h"

#include <QPainter>

#include "analyzer/model/stacks.h"
#include "analyzer/present/stacks/frame_names.h"
#include "gui/timeline/event_colours.h"
#include "gui/timeline/lane_layout.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/row_delegate.h"

namespace gprof::gui {

void paint_origins(QPainter& painter, const Scene& scene, const Row& row, const Theme& theme) {
  constexpr Time kLongestGap = 100'000;  // across a longer one, a box would hide idle time
  const analyzer::Trace& trace = scene.document.trace;
  const std::vector<Piece> pieces =
      lay_out_lane(scene.document.tracks[*row.origins_of].lanes.front(), scene.scale);
  for (const Piece& piece : pieces)
    prefetch_colour(scene.document, {TrackKind::kStream, piece.row});
  std::vector<Index> frames;
  frames.reserve(pieces.size());
  for (const Piece& piece : pieces) frames.push_back(trace.stack_of(trace.ops[piece.row]));
  for (Index& frame : frames) {
    frame = row.kind == Row::Kind::kLines
                ? analyzer::user_frame(trace, frame)
                : analyzer::innermost(trace, frame, format::FrameKind::kOperator);
  }
  const auto goes_on = [&](std::size_t next) {
    const Piece& last = pieces[next - 1];
    return next < pieces.size() && frames[next] == frames[next - 1] &&
           (pieces[next].left <= last.right ||
            scene.scale.time_at(pieces[next].left) - scene.scale.time_at(last.right) <=
                kLongestGap);
  };
  const int shortest_text = painter.fontMetrics().averageCharWidth() * 5;
  for (std::size_t at = 0; at < pieces.size(); ++at) {
    if (frames[at] == analyzer::kNone) continue;
    const int left = qRound(pieces[at].left);
    while (goes_on(at + 1)) ++at;
    const int width = qRound(pieces[at].right) - left;
    const QRect box(scene.area.left() + left, scene.to_widget_y(row.lane_top(0)),
                    width > 3 ? width - 1 : width, row.lane_height - 1);
    QColor fill = frame_colour(trace.frames[frames[at]], theme);
    if (scene.search && !scene.search->matches_frame(frames[at])) fill = faded(fill, theme);
    painter.fillRect(box, fill);
    const QRect inside = (box & scene.area).adjusted(4, 0, -4, 0);
    if (inside.width() < shortest_text) continue;
    QString name = shown(analyzer::brief_name(trace, trace.frames[frames[at]]));
    if (painter.fontMetrics().horizontalAdvance(name) > inside.width()) {
      name = row.kind == Row::Kind::kLines ? name.section(' ', 0, 0) : name.section("::", -1);
    }
    paint_text(painter, inside, name, ink_on(fill), Qt::AlignLeft,
               row.kind == Row::Kind::kLines ? Qt::ElideLeft : Qt::ElideRight);
  }
}

}  // namespace gprof::gui
