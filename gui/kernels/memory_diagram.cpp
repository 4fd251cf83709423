#include "gui/kernels/memory_diagram.h"

#include <QPainter>
#include <algorithm>
#include <array>
#include <cmath>

#include "analyzer/stats/memory_levels.h"
#include "analyzer/stats/not_measured.h"
#include "analyzer/text/units.h"
#include "gui/widgets/plain_text.h"
#include "gui/widgets/row_delegate.h"
#include "gui/widgets/theme.h"

namespace gprof::gui {
namespace {

using analyzer::GpuUnit;

// The columns of boxes from the SMs to DRAM, as shares of the width. The arrows get the rest.
constexpr std::array kBoxWidths = {0.08, 0.15, 0.14, 0.14};
constexpr double kArrowWidth =
    (1 - kBoxWidths[0] - kBoxWidths[1] - kBoxWidths[2] - kBoxWidths[3]) / 3;
constexpr int kDiagramRows = 5;  // of arrows

struct LevelBox {
  int column;
  int first_row;
  int rows;
  QString name;
  std::optional<double> busy;
  std::optional<double> hit_rate;
  bool is_limit = false;
};

struct TrafficArrow {
  enum class Way { kRead, kWrite, kBoth };

  int column;  // of the box to its left
  double row;
  Way way;
  QString name;
  std::optional<double> amount;
  bool is_bytes = true;
};

// A box has no room for decimals.
QString whole_percent(double share) {
  return QString("%1%").arg(qRound(share * 100));
}

class TrafficPainter {
 public:
  TrafficPainter(QPainter& painter, const QRect& area, const Theme& theme)
      : painter_(painter),
        area_(area),
        theme_(theme),
        line_(painter.fontMetrics().height()),
        row_height_(1.0 * area.height() / kDiagramRows) {}

  void paint(const LevelBox& box) {
    const QRectF place(left_of(box.column), area_.top() + box.first_row * row_height_ + 2,
                       kBoxWidths[box.column] * area_.width(), box.rows * row_height_ - 4);
    painter_.setPen(box.is_limit ? QPen(theme_.accent, 2) : QPen(theme_.border, 1));
    painter_.setBrush(blend(theme_.grey(0.03), theme_.accent, 0.3 * box.busy.value_or(0)));
    painter_.drawRoundedRect(place, 4, 4);
    QStringList figures;
    if (box.busy) figures << whole_percent(*box.busy) + " busy";
    if (box.hit_rate) figures << whole_percent(*box.hit_rate) + " hits";
    figures.resize(std::clamp<qsizetype>(qRound(place.height()) / line_ - 1, 0, figures.size()));
    QRectF row(place.left(),
               place.center().y() - line_ * static_cast<double>(figures.size() + 1) / 2,
               place.width(), line_);
    const QFont plain = painter_.font();
    painter_.setFont(in_bold(plain));
    paint_text(painter_, row.toRect(), box.name, theme_.text, Qt::AlignHCenter);
    painter_.setFont(plain);
    for (const QString& figure : figures) {
      row.translate(0, line_);
      paint_text(painter_, row.toRect(), figure, theme_.text, Qt::AlignHCenter);
    }
  }

  // Its thickness grows with its part of the most bytes that any has.
  void paint(const TrafficArrow& arrow, double most_bytes) {
    const double left = left_of(arrow.column) + kBoxWidths[arrow.column] * area_.width() + 3;
    const double right = left_of(arrow.column + 1) - 3;
    const double y = area_.top() + (arrow.row + 0.5) * row_height_;
    const bool is_used = arrow.amount > 0;
    const double thickness =
        is_used && arrow.is_bytes ? 1.5 + 3.5 * std::sqrt(*arrow.amount / most_bytes) : 1;
    const double head = 3 + thickness;
    const QColor colour = is_used ? theme_.accent : theme_.grey(0.2);
    const bool reads = arrow.way != TrafficArrow::Way::kWrite;
    const bool writes = arrow.way != TrafficArrow::Way::kRead;
    painter_.setPen(QPen(colour, thickness, Qt::SolidLine, Qt::FlatCap));
    painter_.drawLine(QLineF(left + (reads ? head : 0), y, right - (writes ? head : 0), y));
    painter_.setPen(Qt::NoPen);
    painter_.setBrush(colour);
    const auto paint_head = [&](double tip, double back) {
      painter_.drawPolygon(QPolygonF({{tip, y}, {back, y - head * 0.7}, {back, y + head * 0.7}}));
    };
    if (reads) paint_head(left, left + head);
    if (writes) paint_head(right, right - head);

    QString amount = arrow.amount ? "none" : "?";
    if (is_used) {
      const std::uint64_t count = analyzer::capped_count(*arrow.amount);
      amount =
          shown(arrow.is_bytes ? analyzer::format_bytes(count) : analyzer::format_count(count));
    }
    const QRect above = QRectF(left - 2, y - 3 - line_, right - left + 4, line_).toRect();
    paint_text(painter_, above, amount, is_used ? theme_.text : theme_.muted, Qt::AlignHCenter);
    if (row_height_ < 2 * line_ + 4) return;
    paint_text(painter_, above.translated(0, line_ + 5), arrow.name, theme_.muted,
               Qt::AlignHCenter);
  }

 private:
  [[nodiscard]] double left_of(int column) const {
    double share = 0;
    for (int before = 0; before < column; ++before) share += kBoxWidths[before] + kArrowWidth;
    return area_.left() + share * area_.width();
  }

  QPainter& painter_;
  QRect area_;
  const Theme& theme_;
  int line_;
  double row_height_;
};

std::vector<LevelBox> boxes_of(const analyzer::Verdict& verdict,
                               const analyzer::MemoryTraffic& traffic) {
  const auto part_of_l1 = [&](bool shared) -> std::optional<double> {
    const std::optional<double> busy = verdict.busy_share(GpuUnit::kL1);
    if (!busy || !verdict.shared_part) return std::nullopt;
    return *busy * (shared ? *verdict.shared_part : 1 - *verdict.shared_part);
  };
  const std::string_view limit = verdict.limit ? name_of_limit(verdict) : "";
  return {
      {0, 0, kDiagramRows, "SMs", {}, {}, verdict.bound == analyzer::Bound::kCompute},
      {1, 0, 3, "L1", part_of_l1(false), traffic.l1_hit_rate, limit == "l1" || limit == "texture"},
      {1, 3, 1, "Shared", part_of_l1(true), {}, limit == "shared"},
      {1, 4, 1, "Constant", verdict.busy_share(GpuUnit::kConstant), {}, limit == "constant"},
      {2, 0, kDiagramRows, "L2", verdict.busy_share(GpuUnit::kL2), traffic.l2_hit_rate,
       limit == "l2" || limit == "atomic" || limit == "link"},
      {3, 0, kDiagramRows, "DRAM", verdict.busy_share(GpuUnit::kDram), {}, limit == "dram"}};
}

std::vector<TrafficArrow> arrows_of(const analyzer::MemoryTraffic& traffic) {
  using enum TrafficArrow::Way;
  std::optional<double> into_l1 = traffic.l2_read_bytes;
  if (into_l1) *into_l1 -= traffic.tma_read_bytes.value_or(0);
  if (into_l1 < 0) into_l1.reset();  // a multicast reaches several SMs, and reads L2 once
  return {{0, 0.4, kBoth, "accesses", traffic.l1_bytes},
          {0, 1.6, kRead, "textures", traffic.texture_bytes},
          {0, 3, kBoth, "wavefronts", traffic.shared_bytes},
          {0, 4, kRead, "requests", traffic.constant_requests, false},
          {1, 0, kRead, "read", into_l1},
          {1, 1, kWrite, "written", traffic.l2_write_bytes},
          {1, 2, kWrite, "atomics", traffic.l2_atomic_bytes},
          {1, 3, kRead, "TMA", traffic.tma_read_bytes},
          {2, 1.4, kRead, "read", traffic.dram_read_bytes},
          {2, 2.6, kWrite, "written", traffic.dram_write_bytes}};
}

}  // namespace

ChartData memory_diagram(const Document& document, const analyzer::ShapeStats& shape) {
  ChartData chart{.form = ChartData::Form::kDrawing, .title = "Memory"};
  const analyzer::MemoryTraffic traffic = analyzer::memory_traffic(shape);
  if (!traffic.l2_read_bytes) {
    chart.absence =
        "Not measured: " + shown(analyzer::why_no_further_counters(document.trace, shape));
    return chart;
  }
  chart.subtitle = "One launch, from cold caches";
  if (const std::optional<double> link = shape.verdict.busy_share(GpuUnit::kLink))
    chart.subtitle += shown("; the link to L2 is " + analyzer::format_share(*link) + " busy");
  chart.drawing = [boxes = boxes_of(shape.verdict, traffic), arrows = arrows_of(traffic)](
                      QPainter& painter, const QRect& area, const Theme& theme) {
    double most_bytes = 1;
    for (const TrafficArrow& arrow : arrows) {
      if (arrow.is_bytes) most_bytes = std::max(most_bytes, arrow.amount.value_or(0));
    }
    TrafficPainter diagram(painter, area, theme);
    for (const LevelBox& box : boxes) diagram.paint(box);
    for (const TrafficArrow& arrow : arrows) diagram.paint(arrow, most_bytes);
  };
  return chart;
}

}  // namespace gprof::gui
