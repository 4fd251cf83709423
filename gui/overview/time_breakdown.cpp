#include "gui/overview/time_breakdown.h"

#include <QHelpEvent>
#include <QPainter>
#include <algorithm>
#include <numeric>
#include <span>

#include "analyzer/present/explain.h"
#include "analyzer/present/wording.h"
#include "analyzer/text/units.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/row_delegate.h"

namespace gprof::gui {
namespace {

constexpr int kThinnestSegment = 3;

QColor part_colour(analyzer::TimePart::Kind part, const Theme& theme) {
  using enum analyzer::TimePart::Kind;
  if (part == kKernels) return theme.kernel(0);
  if (part == kCopies) return theme.pick(0x6dbb6b, 0x4c9a57);
  if (part == kMemsets) return theme.pick(0xb9c98a, 0x87984f);
  if (part == kIdle) return theme.grey(0.4);
  return theme.grey(part == kStartUp ? 0.16 : 0.25);
}

// Each gets a few pixels, and the rest go by size.
std::vector<TimeBreakdown::Segment> placed(std::vector<TimeBreakdown::Segment> parts, QRect bar) {
  double total = 0;
  for (const auto& part : parts) total += part.size;
  const double room = bar.width() - kThinnestSegment * static_cast<double>(parts.size());
  double x = bar.left();
  for (auto& part : parts) {
    const int left = qRound(x);
    x += kThinnestSegment + room * part.size / total;
    part.area = QRect(left, bar.top(), qRound(x) - left - 1, bar.height());
  }
  return parts;
}

}  // namespace

TimeBreakdown::TimeBreakdown(const Document& document, Selection& selection)
    : document_(document), selection_(selection) {
  setAccessibleName("Where the time went");
  setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
  QString description;
  for (const Segment& part : run_parts(Theme(palette()))) {
    description += shown(part.name + " " + part.time + ", " + part.share) + '\n';
  }
  setAccessibleDescription(description);
  connect(&selection, &Selection::changed, this, qOverload<>(&QWidget::update));
}

std::vector<TimeBreakdown::Segment> TimeBreakdown::segments() const {
  const Theme theme(palette());
  std::vector<Segment> all = run_parts(theme);
  std::ranges::move(kernel_parts(theme), std::back_inserter(all));
  return all;
}

std::vector<QRect> TimeBreakdown::legend_cells() const {
  return lay_out_legend(run_parts(Theme(palette()))).cells;
}

QSize TimeBreakdown::sizeHint() const {
  return {400, bar_area(1).bottom() + 2};
}

bool TimeBreakdown::event(QEvent* event) {
  if (event->type() == QEvent::ToolTip) {
    const auto part = segment_at(static_cast<QHelpEvent*>(event)->pos());
    setToolTip(part ? tooltip_html(part->name, {{"time", part->time}, {"share", part->share}})
                    : QString());
  }
  return QWidget::event(event);
}

void TimeBreakdown::paintEvent(QPaintEvent* /*event*/) {
  const Theme theme(palette());
  QPainter painter(this);
  const std::array bars = {run_parts(theme), kernel_parts(theme)};
  for (int bar = 0; bar < 2; ++bar) {
    const QRect area = bar_area(bar);
    paint_text(painter, QRect(0, area.top(), area.left(), area.height()),
               bar == 0 ? (document_.trace.coverage.whole_run ? "The run" : "The file") : "Kernels",
               theme.muted);
    for (const Segment& segment : bars[bar]) paint_segment(painter, segment, theme);
    if (!bars[bar].empty()) continue;
    const bool none = bar == 1 && document_.analysis.kernels.empty();
    paint_text(painter, area, none ? "none recorded" : "not measured: nothing was timed",
               theme.muted);
  }
  paint_legend(painter, bars[0], theme);
}

void TimeBreakdown::mouseReleaseEvent(QMouseEvent* event) {
  const std::optional<Segment> part = segment_at(event->position().toPoint());
  if (part && part->kernel) selection_.select_kernel(*part->kernel, Selection::Zoom::kToEvent);
}

std::vector<TimeBreakdown::Segment> TimeBreakdown::run_parts(const Theme& theme) const {
  const analyzer::RunTimes& times = document_.analysis.times;
  std::vector<Segment> parts;
  if (document_.trace.is_untimed()) return parts;
  for (const analyzer::TimePart& part : analyzer::time_parts(document_.analysis)) {
    parts.push_back(
        {part.name, analyzer::format_estimate(part.time, part.has_estimates),
         analyzer::format_or(analyzer::share_of(part.time, times.run), analyzer::format_share),
         static_cast<double>(part.time), part_colour(part.kind, theme)});
  }
  return placed(std::move(parts), bar_area(0));
}

std::vector<TimeBreakdown::Segment> TimeBreakdown::kernel_parts(const Theme& theme) const {
  constexpr std::size_t kMostKernels = 8;  // as many as have colours of their own
  std::vector<Segment> parts;
  Time rest = document_.analysis.kernel_time.value_or(0);
  for (const analyzer::KernelStats& stats : document_.analysis.kernels) {
    if (parts.size() == kMostKernels || stats.share.value_or(0) <= 0) break;
    parts.push_back({document_.trace.kernels[stats.kernel].label,
                     analyzer::format_total(stats.timing), analyzer::format_share(*stats.share),
                     *stats.share, theme.kernel(parts.size()), stats.kernel});
    rest -= *stats.timing.work();
  }
  if (rest > 0) {
    const double share = *analyzer::share_of(rest, *document_.analysis.kernel_time);
    const bool estimated =
        analyzer::has_estimates(std::span(document_.analysis.kernels).subspan(parts.size()));
    parts.push_back({analyzer::counted(document_.analysis.kernels.size() - parts.size(), "other"),
                     analyzer::format_estimate(rest, estimated), analyzer::format_share(share),
                     share, theme.grey(0.22)});
  }
  return placed(std::move(parts), bar_area(1));
}

std::optional<TimeBreakdown::Segment> TimeBreakdown::segment_at(QPoint point) const {
  for (const Segment& segment : segments()) {
    if (segment.area.adjusted(0, 0, 1, 0).contains(point)) return segment;
  }
  return std::nullopt;
}

QRect TimeBreakdown::bar_area(int bar) const {
  const int line = fontMetrics().height();
  const int left = fontMetrics().horizontalAdvance("The run") + 14;
  return {left, 2 + bar * (3 * line + 44), width() - left, line + 10};
}

TimeBreakdown::Legend TimeBreakdown::lay_out_legend(const std::vector<Segment>& parts) const {
  const QRect bar = bar_area(0);
  const int line = fontMetrics().height();
  const QFontMetrics bold(in_bold(font()));
  // The shares go first if there is no room.
  const auto widths_of = [&](bool with_shares) {
    std::vector<int> widths;
    widths.reserve(parts.size());
    for (const Segment& part : parts) {
      const int share = with_shares ? fontMetrics().horizontalAdvance(shown(part.share)) + 6 : 0;
      widths.push_back(std::max(fontMetrics().horizontalAdvance(capitalised(part.name)) + 15,
                                bold.horizontalAdvance(shown(part.time)) + share) +
                       2);
    }
    return widths;
  };
  const auto gap_between = [&](const std::vector<int>& widths) {
    const int used = std::accumulate(widths.begin(), widths.end(), 0);
    return std::min((bar.width() - used) / std::max(static_cast<int>(parts.size()) - 1, 1),
                    3 * line);
  };
  Legend legend{.with_shares = gap_between(widths_of(true)) >= 8};
  const std::vector<int> widths = widths_of(legend.with_shares);
  const int gap = gap_between(widths);
  legend.in_rows = gap < 4;
  constexpr int kRows = 3;  // as many as fit between the bars
  const int count = static_cast<int>(parts.size());
  for (int at = 0, left = bar.left(); at < count; left += widths[at++] + gap) {
    const int column = width() / ((count + kRows - 1) / kRows);
    legend.cells.push_back(
        legend.in_rows
            ? QRect(at / kRows * column, bar.bottom() + 7 + at % kRows * line, column - 8, line)
            : QRect(left, bar.bottom() + 11, widths[at], line));
  }
  return legend;
}

void TimeBreakdown::paint_legend(QPainter& painter, const std::vector<Segment>& parts,
                                 const Theme& theme) const {
  const Legend legend = lay_out_legend(parts);
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const QRect cell = legend.cells[at];
    const QRect figures = legend.in_rows ? cell : cell.translated(0, cell.height() + 1);
    painter.fillRect(cell.left(), cell.center().y() - 4, 10, 10, parts[at].colour);
    painter.setFont(in_bold(font()));
    const int used = paint_text(painter, figures, shown(parts[at].time), theme.text,
                                legend.in_rows ? Qt::AlignRight : Qt::AlignLeft) +
                     6;
    painter.setFont(font());
    paint_text(painter, cell.adjusted(15, 0, legend.in_rows ? -used : 0, 0),
               capitalised(parts[at].name), theme.muted);
    if (!legend.with_shares) continue;
    paint_text(painter, figures.adjusted(used, 0, 0, 0), shown(parts[at].share), theme.muted);
  }
}

void TimeBreakdown::paint_segment(QPainter& painter, const Segment& segment,
                                  const Theme& theme) const {
  painter.fillRect(segment.area, segment.colour);
  QRect inside = segment.area.adjusted(6, 0, -5, 0);
  const int side = fontMetrics().height();
  if (segment.kernel && segment.kernel == selection_.kernel()) {
    painter.fillRect(segment.area.left(), segment.area.top() - 5, segment.area.width(), 3,
                     theme.text);
  }
  const auto flag =
      segment.kernel ? document_.analysis.kernel_flags[*segment.kernel] : std::nullopt;
  if (flag == Severity::kWarning && inside.width() >= side) {
    paint_flag(painter, QRectF(inside.left(), inside.top() + 5, side, side - 1), *flag,
               Theme(dark_palette()));
    inside.setLeft(inside.left() + side + 5);
  }
  if (inside.width() < fontMetrics().averageCharWidth() * 6) return;
  const bool is_run_part = segment.area.top() == bar_area(0).top();
  const QString name = is_run_part ? capitalised(segment.name) : shown(segment.name);
  if (is_run_part && fontMetrics().horizontalAdvance(name) > inside.width()) return;
  const QString both = name + "  " + shown(segment.share);
  paint_text(painter, inside, fontMetrics().horizontalAdvance(both) <= inside.width() ? both : name,
             ink_on(segment.colour));
}

}  // namespace gprof::gui
