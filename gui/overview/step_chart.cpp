#include "gui/overview/step_chart.h"

#include <QHelpEvent>
#include <QPainter>
#include <algorithm>

#include "analyzer/text/units.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/row_delegate.h"
#include "gui/widgets/stack_colours.h"

namespace gprof::gui {
namespace {

std::string part_name(const analyzer::StepPart& part) {
  return part.cause ? analyzer::cause_in_words(*part.cause) : "GPU busy";
}

}  // namespace

StepChart::StepChart(const Document& document, Selection& selection)
    : document_(document),
      selection_(selection),
      loop_(analyzer::slowest_loop(document.analysis.steps)),
      parts_(analyzer::step_parts(document.analysis)) {
  setAccessibleName("Steps");
  QString description;
  for (const analyzer::StepPart& part : parts_) {
    description += shown(part_name(part) + " " + analyzer::format_duration(part.time)) + '\n';
  }
  setAccessibleDescription(description);
}

int StepChart::columns() const {
  return static_cast<int>(
      std::min<std::size_t>(loop_.steps.size(), std::max(plot_area().width(), 0)));
}

QRect StepChart::column_area(int column) const {
  const QRect plot = plot_area();
  const int left = column * plot.width() / columns();
  const int across = (column + 1) * plot.width() / columns() - left;
  return {plot.left() + left, plot.top(), plot.width() >= 3 * columns() ? across - 1 : across,
          plot.height()};
}

bool StepChart::event(QEvent* event) {
  if (event->type() == QEvent::ToolTip) {
    setToolTip(tooltip_at(static_cast<QHelpEvent*>(event)->pos()));
  }
  return QWidget::event(event);
}

void StepChart::paintEvent(QPaintEvent* /*event*/) {
  const Theme theme(palette());
  QPainter painter(this);
  paint_parts(painter, theme);
  paint_steps(painter, theme);
}

void StepChart::mouseReleaseEvent(QMouseEvent* event) {
  const std::optional<Index> step = step_at(event->position().toPoint());
  if (!step) return;
  if (document_.has_ranks()) emit selection_.rank_wanted(loop_.process);
  emit selection_.view_wanted(View::kTimeline);
  emit selection_.span_wanted(loop_.steps[*step].span);
}

QRect StepChart::bar_area() const {
  const int left = fontMetrics().horizontalAdvance("8,888 steps") + 10;
  return {left, 2, width() - left, fontMetrics().height() + 10};
}

QRect StepChart::plot_area() const {
  const QRect bar = bar_area();
  return {QPoint(bar.left(), bar.bottom() + 12), QPoint(bar.right(), height() - 1)};
}

QRect StepChart::part_area(std::size_t part) const {
  double before = 0;
  for (std::size_t at = 0; at < part; ++at) before += parts_[at].share;
  const QRect bar = bar_area();
  const int left = qRound(before * bar.width());
  return {bar.left() + left, bar.top(),
          std::max(qRound((before + parts_[part].share) * bar.width()) - left - 1, 0),
          bar.height()};
}

Index StepChart::step_of(int column) const {
  const auto first_of = [this](int one) {
    return loop_.steps.begin() + one * std::ssize(loop_.steps) / columns();
  };
  return static_cast<Index>(
      std::ranges::max_element(first_of(column), first_of(column + 1), {}, &analyzer::Step::own) -
      loop_.steps.begin());
}

std::optional<Index> StepChart::step_at(QPoint point) const {
  const QRect plot = plot_area();
  if (!plot.contains(point) || columns() == 0) return std::nullopt;
  return step_of((point.x() - plot.left()) * columns() / plot.width());
}

QString StepChart::tooltip_at(QPoint point) const {
  if (const std::optional<Index> step = step_at(point)) {
    const auto loop = static_cast<Index>(&loop_ - document_.analysis.steps.loops.data());
    const analyzer::Stretch stretch{loop_.steps[*step].span, loop, *step};
    const auto about = analyzer::describe_event(
        {document_.trace, document_.analysis, {&stretch, 1}}, {TrackKind::kStretches, 0});
    return tooltip_html(about.name, about.details);
  }
  for (std::size_t at = 0; at < parts_.size(); ++at) {
    if (!part_area(at).contains(point)) continue;
    return tooltip_html(part_name(parts_[at]),
                        {{"in a mean step", analyzer::format_duration(parts_[at].time)},
                         {"share", analyzer::format_share(parts_[at].share)}});
  }
  return {};
}

void StepChart::paint_parts(QPainter& painter, const Theme& theme) const {
  const QRect bar = bar_area();
  paint_text(painter, QRect(0, bar.top(), bar.left(), bar.height()), "Mean step", theme.muted);
  for (std::size_t at = 0; at < parts_.size(); ++at) {
    const analyzer::StepPart& part = parts_[at];
    const QColor fill =
        part.cause ? stack_colour(analyzer::StackRole::kCause, 2 * at + 1, theme) : theme.kernel(0);
    painter.fillRect(part_area(at), fill);
    QRect inside = part_area(at).adjusted(6, 0, -5, 0);
    const QString share = shown(analyzer::format_share(part.share));
    if (fontMetrics().horizontalAdvance(share) > inside.width()) continue;
    inside.setLeft(inside.left() + paint_text(painter, inside, share, ink_on(fill)) + 8);
    if (inside.width() < fontMetrics().averageCharWidth() * 6) continue;
    QString name = shown(part_name(part));
    if (part.cause && fontMetrics().horizontalAdvance(name) > inside.width()) {
      name = shown(analyzer::name_of(*part.cause)).replace('-', ' ');
    }
    paint_text(painter, inside, name, ink_on(fill));
  }
}

void StepChart::paint_steps(QPainter& painter, const Theme& theme) const {
  constexpr double kMostMedians = 4;  // a longer step is cut off, or the rest would be flat
  const QRect plot = plot_area();
  const int line = fontMetrics().height();
  const double median = std::max(static_cast<double>(loop_.median), 1.0);
  double top = 1.3 * median;
  for (const analyzer::Step& step : loop_.steps) {
    if (step.kind != analyzer::StepKind::kWarmUp)
      top = std::max(top, static_cast<double>(step.own));
  }
  top = std::min(top, kMostMedians * median);
  const auto y_of = [&](Time time) {
    return plot.bottom() + 1 -
           qRound(plot.height() * std::min(static_cast<double>(time) / top, 1.0));
  };
  for (int column = 0; column < columns(); ++column) {
    const analyzer::Step& step = loop_.steps[step_of(column)];
    const auto fill = [&](Time time, const QColor& colour) {
      QRect area = column_area(column);
      area.setTop(y_of(time));
      const bool is_pale = step.kind == analyzer::StepKind::kWarmUp;
      painter.fillRect(area, is_pale ? blend(colour, theme.grey(0.12), 0.7) : colour);
    };
    fill(step.own, step.kind == analyzer::StepKind::kSlow
                       ? theme.of(Severity::kWarning)
                       : stack_colour(analyzer::StackRole::kCause, 0, theme));
    fill(step.busy, theme.kernel(0));
  }
  const int y = y_of(loop_.median);
  painter.fillRect(plot.left(), y, plot.width(), 1, QBrush(theme.text, Qt::Dense4Pattern));
  const QRect count(0, plot.bottom() - line + 2, plot.left(), line);
  paint_text(painter, count, shown(analyzer::counted(loop_.steps.size(), "step")), theme.muted);
  painter.setFont(in_bold(font()));
  paint_text(painter, QRect(0, std::min(y - line / 2, count.top() - line), plot.left(), line),
             shown(analyzer::format_duration(loop_.median)), theme.text);
}

}  // namespace gprof::gui
