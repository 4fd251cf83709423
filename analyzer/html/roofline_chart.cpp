#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "analyzer/html/figures.h"
#include "analyzer/html/markup.h"
#include "analyzer/html/page.h"
#include "analyzer/present/details/kernel_depth.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer::html {
namespace {

constexpr std::size_t kPointsNamed = 8;  // page.css has as many colours for kernels
constexpr std::size_t kMostPoints = 150;

struct RoofPoint {
  const ShapeStats* shape = nullptr;
  Arithmetic arithmetic;
  Roofline levels;
};

// Logarithmic. Its places are shares of the plot, from 0 to 1.
struct LogAxis {
  double low = 0;
  double high = 0;

  void hold(double value) {
    low = std::min(low, value / 2);
    high = std::max(high, value * 2);
  }
  [[nodiscard]] double place(double value) const {
    return std::log(value / low) / std::log(high / low);
  }
  [[nodiscard]] std::vector<double> ticks() const {
    constexpr double kMostTicks = 6;
    const double step = std::pow(10, std::ceil(std::log10(high / low) / kMostTicks));
    std::vector<double> values;
    for (double value = std::pow(10, std::ceil(std::log10(low))); value <= high; value *= step)
      values.push_back(value);
    return values;
  }
};

struct RoofPlot {
  LogAxis across;
  LogAxis up;
  std::string shapes;

  [[nodiscard]] std::string x(double intensity) const { return percent(across.place(intensity)); }
  [[nodiscard]] std::string y(double rate) const { return percent(1 - up.place(rate)); }
  void line(std::string_view style, double x1, double y1, double x2, double y2) {
    shapes += fmt::format(R"(<line class="{}" x1="{}" y1="{}" x2="{}" y2="{}"/>)", style, x(x1),
                          y(y1), x(x2), y(y2));
  }
  void label(std::string_view style, double at_x, double at_y, int dx, int dy,
             std::string_view text) {
    shapes += fmt::format(R"(<text class="{}" x="{}" y="{}" dx="{}" dy="{}">{}</text>)", style,
                          x(at_x), y(at_y), dx, dy, escaped(text));
  }
  void add_axes() {
    for (const double tick : across.ticks()) {
      line("rule", tick, up.low, tick, up.high);
      label("middle muted", tick, up.low, 0, 16, fmt::format("{:g}", tick));
    }
    for (const double tick : up.ticks()) {
      line("rule", across.low, tick, across.high, tick);
      label("end muted", across.low, tick, -6, 4, format_flop_rate(tick));
    }
  }
};

bool is_plottable(const std::optional<double>& value) {
  constexpr double kFar = 1e30;
  return value > 1 / kFar && value < kFar;
}

// Each kernel has a tensor peak of its own, so that of the costliest stands for its precision.
// Precisions with much the same peak share a line.
std::map<double, std::string> peaks_of(const std::vector<const RoofPoint*>& points) {
  constexpr double kSamePeak = 0.03;
  std::map<double, std::string> peaks;
  std::vector<std::string_view> seen;
  for (const RoofPoint* point : points) {
    const PrecisionUse& main = *point->arithmetic.main;
    if (!is_plottable(main.peak) || std::ranges::count(seen, main.words) > 0) continue;
    seen.push_back(main.words);
    const auto near = peaks.lower_bound(*main.peak * (1 - kSamePeak));
    if (near != peaks.end() && near->first < *main.peak * (1 + kSamePeak)) {
      near->second += fmt::format(", {}", main.words);
    } else {
      peaks[*main.peak] = main.words;
    }
  }
  return peaks;
}

std::string level_chart(const Trace& trace, const Analysis& analysis,
                        const std::vector<const RoofPoint*>& points, std::size_t level) {
  const LevelRoof& roof = points.front()->levels[level];
  const std::map<double, std::string> peaks = peaks_of(points);
  const double highest =
      peaks.empty() ? *points.front()->arithmetic.flops_per_second : peaks.rbegin()->first;
  const double bandwidth = is_plottable(roof.peak_bandwidth) ? *roof.peak_bandwidth : 0;
  RoofPlot plot{{0.1, 10}, {highest / 100, highest * 2.5}};
  if (bandwidth > 0) plot.across.hold(8 * highest / bandwidth);
  for (const RoofPoint* point : points) {
    plot.across.hold(*point->levels[level].intensity);
    plot.up.hold(*point->arithmetic.flops_per_second);
  }
  plot.add_axes();
  const std::string unit(unit_in_words(roof.level));
  if (bandwidth > 0) {
    const double from = std::max(plot.across.low, plot.up.low / bandwidth);
    const double to =
        std::min(plot.across.high, (peaks.empty() ? plot.up.high : highest) / bandwidth);
    if (from < to) plot.line("roof", from, from * bandwidth, to, to * bandwidth);
  }
  for (const auto& [peak, words] : peaks) {
    plot.line("roof", std::max(plot.across.low, bandwidth > 0 ? peak / bandwidth : 0), peak,
              plot.across.high, peak);
    plot.label("end", plot.across.high, peak, -4, -5, words + " " + format_flop_rate(peak));
  }

  const auto all_time = static_cast<double>(std::max<Time>(analysis.kernel_time.value_or(0), 1));
  std::vector<Index> named;
  std::vector<Key> keys;
  const Fitted dots =
      fit(std::min(points.size(), kMostPoints), kRooflineRoom / 4, [&](std::size_t at) {
        constexpr std::array<std::string_view, kPointsNamed + 1> kColours = {
            "k0", "k1", "k2", "k3", "k4", "k5", "k6", "k7", "other"};
        const RoofPoint& point = *points[at];
        const Shape& shape = trace.shapes[point.shape->shape];
        const std::string& label = trace.kernels[shape.kernel].label;
        if (named.size() < kPointsNamed && std::ranges::count(named, shape.kernel) == 0) {
          keys.push_back({kColours[named.size()], elide_middle(label, 48)});
          named.push_back(shape.kernel);
        }
        const double share = static_cast<double>(point.shape->timing.work().value_or(0)) / all_time;
        const double intensity = *point.levels[level].intensity;
        return fmt::format(R"(<circle class="{}" cx="{}" cy="{}" r="{:.1f}"{}/>)",
                           kColours[std::ranges::find(named, shape.kernel) - named.begin()],
                           plot.x(intensity), plot.y(*point.arithmetic.flops_per_second),
                           4 + 7 * std::sqrt(std::min(share, 1.0)),
                           tooltip(label, {{"shape", describe_shape(shape)},
                                           {"time", format_total(point.shape->timing)},
                                           {"FLOP rate", describe_flop_rate(point.arithmetic)},
                                           {"FLOPs a byte", format_intensity(intensity)}}));
      });
  const std::size_t drawn = std::min(points.size(), kMostPoints) - dots.left_out;
  std::string remarks = "A larger dot takes more time. ";
  remarks += bandwidth > 0 ? fmt::format("The slope is the peak of {}, {}.", unit,
                                         to_words(bandwidth, Unit::kBytesPerSecond))
                           : fmt::format("The peak of {} is not measured.", unit);
  if (drawn < points.size())
    remarks +=
        fmt::format(" These are the costliest {} of {}.", drawn, counted(points.size(), "shape"));
  return fmt::format(
      "<figure><div class=\"plot\"><svg>{}{}</svg></div>"
      "<p class=\"axis\">FLOPs for each byte of {}</p>{}{}</figure>\n",
      plot.shapes, dots.markup, escaped(unit), legend(keys), note(remarks));
}

}  // namespace

std::string roofline_chart(const Trace& trace, const Analysis& analysis) {
  const auto model_of = [&](const RoofPoint& point) -> const std::string& {
    return trace.gpus[trace.configs[point.shape->configs.front()].gpu].info.name;
  };
  std::vector<RoofPoint> points;
  for (const KernelStats& kernel : analysis.kernels) {
    for (const ShapeStats& shape : kernel.shapes) {
      if (!shape.source) continue;
      const Arithmetic arithmetic = arithmetic_of(trace, shape);
      if (arithmetic.main && is_plottable(arithmetic.flops_per_second))
        points.push_back({&shape, arithmetic, roofline_of(trace, shape, arithmetic)});
    }
  }
  if (points.empty()) return {};
  // Another model has other roofs.
  const std::string& model = model_of(points.front());
  const std::size_t elsewhere =
      std::erase_if(points, [&](const RoofPoint& point) { return model_of(point) != model; });
  std::vector<View> views;
  for (std::size_t level = 0; level < Roofline().size(); ++level) {
    std::vector<const RoofPoint*> here;
    for (const RoofPoint& point : points) {
      if (is_plottable(point.levels[level].intensity)) here.push_back(&point);
    }
    if (here.empty()) continue;
    views.push_back({std::string(unit_in_words(here.front()->levels[level].level)),
                     level_chart(trace, analysis, here, level)});
  }
  if (views.empty()) return {};
  return switcher(views) +
         note(elsewhere == 0 ? ""
                             : fmt::format("This is of {}, and leaves out {} on other models.",
                                           model, counted(elsewhere, "shape")));
}

}  // namespace gprof::analyzer::html
