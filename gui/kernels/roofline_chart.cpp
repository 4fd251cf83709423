#include "gui/kernels/roofline_chart.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analyzer/present/details/kernel_depth.h"
#include "analyzer/present/wording.h"
#include "analyzer/text/units.h"
#include "gui/widgets/plain_text.h"

namespace gprof::gui {
namespace {

const std::string& gpu_model_of(const analyzer::Trace& trace, const analyzer::ShapeStats& shape) {
  return trace.gpus[trace.configs[shape.configs.front()].gpu].info.name;
}

// Why it has no point, or else its rate.
QString roofline_remark(const Document& document, const analyzer::ShapeStats& shape,
                        std::size_t level) {
  const analyzer::Arithmetic arithmetic = analyzer::arithmetic_of(document.trace, shape);
  if (!arithmetic.flops)
    return "Not measured: " + shown(analyzer::why_no_flops(document.trace, shape));
  if (!arithmetic.main) return "This kernel does no floating-point arithmetic";
  const analyzer::LevelRoof roof = roofline_of(document.trace, shape, arithmetic)[level];
  const std::string_view no_point = roof.intensity    ? ""
                                    : roof.bytes == 0 ? "; it moved no bytes here"
                                                      : "; its bytes here are not measured";
  return shown(analyzer::describe_flop_rate(arithmetic) + std::string(no_point));
}

void add_roofs(ChartData& chart, const std::map<std::string_view, double>& peaks,
               const analyzer::Roofline& levels, std::size_t chosen, const Theme& theme) {
  double highest = peaks.empty() ? chart.y.high : 0;
  for (const auto& [words, peak] : peaks) highest = std::max(highest, peak);
  double widest = 0;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    const std::optional<double> bandwidth = levels[level].peak_bandwidth;
    if (!bandwidth) continue;
    widest = std::max(widest, *bandwidth);
    const double from = std::max(chart.x.low, chart.y.low / *bandwidth);
    const double to = std::min(chart.x.high, highest / *bandwidth);
    if (from >= to) continue;
    QString text = shown(name_of(levels[level].level)).toUpper();
    if (level == chosen) text += ' ' + shown(to_words(*bandwidth, analyzer::Unit::kBytesPerSecond));
    chart.lines.push_back({{from, from * *bandwidth, to, to * *bandwidth},
                           level == chosen ? theme.text : theme.grey(0.3),
                           text});
  }
  // Precisions with much the same peak share a line.
  constexpr double kSamePeak = 0.03;
  for (const auto& [words, peak] : peaks) {
    const double height = peak;
    const auto same = std::ranges::find_if(chart.lines, [&](const ChartLine& line) {
      return line.along.dy() == 0 && std::abs(line.along.y1() / height - 1) < kSamePeak;
    });
    if (same != chart.lines.end()) {
      same->text += ", " + shown(words).remove(same->text.startsWith("tensor") ? "tensor " : "");
      continue;
    }
    const double from = widest > 0 ? std::max(chart.x.low, peak / widest) : chart.x.low;
    chart.lines.push_back({{from, peak, chart.x.high, peak}, theme.grey(0.6), shown(words)});
  }
}

// Wide enough for every point, and for the corner where the highest roof meets each slope.
void set_roofline_axes(ChartData& chart, double highest_peak, const analyzer::Roofline& levels) {
  chart.x = {0.1, 10, ChartAxis::Steps::kLogarithmic,
             [](double value) { return QString::number(value, 'g', 6); }};
  chart.y = {
      highest_peak / 100, highest_peak * 2.5, ChartAxis::Steps::kLogarithmic, [](double rate) {
        return shown(analyzer::format_flop_rate(rate)).replace(".00 ", " ").replace(".0 ", " ");
      }};
  for (const analyzer::LevelRoof& each : levels) {
    if (each.peak_bandwidth)
      chart.x.high = std::max(chart.x.high, 8 * highest_peak / *each.peak_bandwidth);
  }
  for (const ChartPoint& point : chart.points) {
    chart.x.low = std::min(chart.x.low, point.at.x() / 2);
    chart.x.high = std::max(chart.x.high, point.at.x() * 2);
    chart.y.low = std::min(chart.y.low, point.at.y() / 2);
  }
}

}  // namespace

std::vector<RooflineEntry> roofline_entries(const Document& document) {
  std::vector<RooflineEntry> entries;
  for (const analyzer::KernelStats& kernel : document.analysis.kernels) {
    for (const analyzer::ShapeStats& shape : kernel.shapes) {
      if (!shape.source) continue;
      analyzer::Arithmetic arithmetic = analyzer::arithmetic_of(document.trace, shape);
      if (!arithmetic.main || !arithmetic.flops_per_second) continue;
      const analyzer::Roofline levels = roofline_of(document.trace, shape, arithmetic);
      entries.push_back(
          {&shape, document.kernel_ranks[kernel.kernel], std::move(arithmetic), levels});
    }
  }
  return entries;
}

ChartData roofline_chart(const Document& document, const std::vector<RooflineEntry>& entries,
                         const analyzer::ShapeStats& selected, std::size_t level,
                         const Theme& theme) {
  const analyzer::Trace& trace = document.trace;
  ChartData chart{.form = ChartData::Form::kPoints,
                  .title = "Roofline",
                  .subtitle = roofline_remark(document, selected, level)};
  const auto all_time = static_cast<double>(document.analysis.kernel_time.value_or(0));
  std::map<std::string_view, double> peaks;
  analyzer::Roofline roofs{};
  double highest = 0;
  for (std::size_t item = 0; item < entries.size(); ++item) {
    const RooflineEntry& entry = entries[item];
    const std::optional<double> intensity = entry.levels[level].intensity;
    if (!intensity || gpu_model_of(trace, *entry.shape) != gpu_model_of(trace, selected)) continue;
    const double share =
        static_cast<double>(entry.shape->timing.work().value_or(0)) / std::max(all_time, 1.0);
    chart.points.push_back({{*intensity, *entry.arithmetic.flops_per_second},
                            3 + 7 * std::sqrt(std::min(share, 1.0)),
                            theme.kernel(entry.rank),
                            item,
                            entry.shape == &selected});
    const analyzer::PrecisionUse& main = *entry.arithmetic.main;
    // Each kernel has a tensor peak of its own. Those that take most time come first.
    if (main.peak) peaks.try_emplace(main.words, *main.peak);
    if (main.peak && entry.shape == &selected) peaks[main.words] = *main.peak;
    highest = std::max({highest, main.peak.value_or(0), *entry.arithmetic.flops_per_second});
    for (std::size_t each = 0; each < roofs.size(); ++each) {
      if (!roofs[each].peak_bandwidth) roofs[each] = entry.levels[each];
    }
  }
  if (chart.points.empty()) {
    chart.absence = std::exchange(chart.subtitle, {});
    return chart;
  }
  set_roofline_axes(chart, highest, roofs);
  chart.x.title = "FLOPs for each byte of " + shown(name_of(roofs[level].level)).toUpper();
  add_roofs(chart, peaks, roofs, level, theme);
  chart.tooltip = [&trace, &entries, level](std::size_t item) {
    const RooflineEntry& entry = entries[item];
    const analyzer::Shape& shape = trace.shapes[entry.shape->shape];
    return tooltip_html(
        trace.kernels[shape.kernel].label,
        {{"shape", analyzer::describe_shape(shape)},
         {"time", analyzer::format_total(entry.shape->timing)},
         {"FLOP rate", analyzer::describe_flop_rate(entry.arithmetic)},
         {"FLOPs a byte", analyzer::format_intensity(*entry.levels[level].intensity)}});
  };
  return chart;
}

}  // namespace gprof::gui
