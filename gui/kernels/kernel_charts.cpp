#include "gui/kernels/kernel_charts.h"

#include "analyzer/present/explain.h"
#include "analyzer/queries/counter_plots.h"
#include "analyzer/stats/stall_advice.h"
#include "analyzer/text/units.h"
#include "gui/widgets/plain_text.h"

namespace gprof::gui {

ChartData histogram_chart(const analyzer::Histogram& histogram, bool in_range,
                          const QColor& colour) {
  ChartData chart{.title = "Durations"};
  if (histogram.bins.empty()) {
    chart.absence = in_range ? "No launch in the selected range was timed."
                             : "Not measured: no launch of this kernel was timed.";
    return chart;
  }
  chart.subtitle =
      shown(analyzer::counted(histogram.launches, "timed launch", "timed launches") +
            (in_range ? " in the range" : "") + (histogram.logarithmic ? "; log scale" : ""));
  double most = 0;
  for (const analyzer::HistogramBin& bin : histogram.bins) {
    chart.bars.push_back({static_cast<double>(bin.from), static_cast<double>(bin.until),
                          static_cast<double>(bin.launches), colour});
    most = std::max(most, chart.bars.back().value);
  }
  chart.y = count_axis(most);
  chart.x = duration_axis(0);
  const double low = chart.bars.front().from;
  const double high = chart.bars.back().to;
  constexpr double kLeastMargin = 150;  // so that a lone bin does not fill the plot
  const double margin = std::max((high - low) / 20, kLeastMargin);
  chart.x.low = histogram.logarithmic ? low / 1.2 : std::max(low - margin, 0.0);
  chart.x.high = histogram.logarithmic ? high * 1.2 : high + margin;
  if (histogram.logarithmic) chart.x.steps = ChartAxis::Steps::kLogarithmic;
  chart.tooltip = [bins = histogram.bins](std::size_t at) {
    return tooltip_html(analyzer::counted(bins[at].launches, "launch", "launches"),
                        {{"from", analyzer::format_duration(bins[at].from)},
                         {"to", analyzer::format_duration(bins[at].until - 1)}});
  };
  return chart;
}

ChartData peak_chart(const Document& document, const analyzer::ShapeStats& shape,
                     const Theme& theme) {
  ChartData chart{.form = ChartData::Form::kRows, .title = "Against the peak"};
  for (const analyzer::UnitUse& use : analyzer::unit_uses(shape.verdict)) {
    const double row = chart.add_row(shown(use.name));
    chart.bars.push_back({row + 0.2, row + 0.8, use.busy.value_or(0),
                          use.busiest ? theme.accent : blend(theme.base, theme.accent, 0.55),
                          shown(analyzer::format_or(use.busy, analyzer::format_share))});
  }
  if (chart.bars.empty()) {
    chart.absence = not_measured_because(document, shape, analyzer::Missing::kCounters,
                                         analyzer::why_no_verdict(document.trace, shape));
  } else {
    chart.subtitle =
        "DRAM " + shown(analyzer::describe_bandwidth(shape.verdict, analyzer::Length::kBrief));
    chart.of_a_whole = true;
  }
  return chart;
}

ChartData stall_chart(const Document& document, const analyzer::ShapeStats& shape,
                      const Theme& theme) {
  ChartData chart{.form = ChartData::Form::kRows, .title = "What warps waited for"};
  if (!shape.stalls) {
    // No mode samples a graph that was timed whole.
    chart.absence = not_measured_because(
        document, shape,
        shape.is_whole_graph() ? analyzer::Missing::kCounters : analyzer::Missing::kStalls,
        "--mode stalls samples them for every kernel");
    return chart;
  }
  const analyzer::StallProfile& stalls = *shape.stalls;
  chart.of_a_whole = true;
  chart.subtitle = shown(analyzer::counted(stalls.samples, "sample") +
                         (stalls.has_too_few_samples() ? ", too few to trust" : ""));
  for (const analyzer::StallShare& reason : stalls.reasons) {
    const double share = stalls.share_of(reason.samples);
    const double row = chart.add_row(shown(document.trace.texts[reason.reason]));
    chart.bars.push_back(
        {row + 0.2, row + 0.8, share, theme.accent, shown(analyzer::format_share(share))});
  }
  chart.tooltip = [&trace = document.trace, &shape, &stalls](std::size_t at) {
    const std::string advice = analyzer::advise_on_stall(trace, shape, stalls.reasons[at].reason);
    return literal_html(
        (shown(analyzer::describe_stall(trace, stalls, stalls.reasons[at])) + '\n' + shown(advice))
            .trimmed());
  };
  return chart;
}

ChartData occupancy_chart(const Document& document, const analyzer::ShapeStats& shape,
                          analyzer::Varied what) {
  using analyzer::Varied;
  constexpr std::array kNames = {"block size", "registers", "shared memory"};
  ChartData chart{.form = ChartData::Form::kCurve,
                  .title = QString("Occupancy by ") + kNames[static_cast<std::size_t>(what)]};
  if (!shape.occupancy) {
    chart.absence = not_measured_because(document, shape, analyzer::Missing::kOccupancy);
    return chart;
  }
  const auto in_words = [what](double amount) {
    const auto whole = static_cast<std::uint64_t>(amount);
    if (what == Varied::kSharedMemory) return analyzer::format_bytes(whole);
    return analyzer::counted(whole, what == Varied::kBlockSize ? "thread" : "register");
  };
  const analyzer::LaunchConfig& config = document.trace.configs[shape.configs.front()];
  const analyzer::LaunchResources used = analyzer::resources_of(config.launch);
  for (const analyzer::OccupancyPoint& point :
       analyzer::occupancy_curve(document.trace.gpus[config.gpu].info, used, what)) {
    chart.curve.emplace_back(static_cast<double>(point.amount), point.share);
  }
  if (chart.curve.empty()) {
    chart.absence = "Not measured: the file does not hold the GPU's limits.";
    return chart;
  }
  chart.mark = QPointF(static_cast<double>(amount_of(used, what)), shape.occupancy->share);
  chart.subtitle =
      shown(analyzer::format_share(chart.mark->y()) + " at " + in_words(chart.mark->x()));
  if (const std::optional<double> achieved = shape.achieved_occupancy()) {
    chart.subtitle += "; achieved " + shown(analyzer::format_share(*achieved));
  }
  chart.y = share_axis();
  chart.x = {0, chart.curve.back().x() + 1, ChartAxis::Steps::kBinary, [what](double amount) {
               return what == Varied::kSharedMemory && amount > 0
                          ? QString::number(amount / 1024) + " KiB"
                          : QString::number(amount);
             }};
  chart.tooltip = [curve = chart.curve, in_words](std::size_t at) {
    return tooltip_html(in_words(curve[at].x()),
                        {{"theoretical occupancy", analyzer::format_share(curve[at].y())}});
  };
  return chart;
}

QString not_measured_because(const Document& document, const analyzer::ShapeStats& shape,
                             analyzer::Missing what, std::string_view otherwise) {
  std::string reason = analyzer::why_not_measured(document.analysis, shape.shape, what);
  if (reason.empty()) reason = otherwise;
  return reason.empty() ? "Not measured." : "Not measured: " + shown(reason);
}

}  // namespace gprof::gui
