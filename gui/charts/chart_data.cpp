#include "gui/charts/chart_data.h"

#include <cmath>

#include "analyzer/text/units.h"
#include "gui/widgets/plain_text.h"

namespace gprof::gui {
namespace {

constexpr double kHeadroom = 1.05;

double round_step(double least, ChartAxis::Steps steps) {
  if (steps != ChartAxis::Steps::kDecimal) least = std::max(least, 1.0);
  if (steps == ChartAxis::Steps::kBinary) return std::exp2(std::ceil(std::log2(least)));
  const double decade = std::pow(10, std::floor(std::log10(least)));
  for (const double times : {1, 2, 5}) {
    if (decade * times >= least) return decade * times;
  }
  return decade * 10;
}

// With as many digits as it has: on a narrow range, three would not tell the ticks apart.
QString round_duration(double time) {
  constexpr std::array kUnits = {" ns", " us", " ms", " s"};
  std::size_t unit = 0;
  for (; time >= 1000 && unit + 1 < kUnits.size(); time /= 1000) ++unit;
  return time == 0 ? "0" : QString::number(time, 'g', 10) + kUnits[unit];
}

// 1,500,000 would take the room of the bars.
QString brief_count(double value) {
  constexpr std::array kSuffixes = {"", "k", "M", "G", "T"};
  std::size_t suffix = 0;
  if (value >= 10'000) {
    for (; value >= 1000 && suffix + 1 < kSuffixes.size(); value /= 1000) ++suffix;
  }
  return shown(analyzer::format_metric(value)) + kSuffixes[suffix];
}

}  // namespace

double ChartAxis::share_at(double value) const {
  if (steps != Steps::kLogarithmic) return (value - low) / (high - low);
  return std::log(value / low) / std::log(high / low);
}

std::vector<double> ChartAxis::ticks(int most) const {
  std::vector<double> values;
  most = std::max(most, 2);
  if (!(high > low)) return values;
  if (steps == Steps::kLogarithmic) {
    const double decades = std::log10(high / low);
    const double growth = std::pow(10, std::ceil(decades / most));
    for (double decade =
             std::min(1.0, std::pow(growth, std::floor(std::log(low) / std::log(growth))));
         decade <= high; decade *= growth) {
      for (const double times : {1, 3}) {
        const bool fits = times == 1 || decades * 2 <= most;
        if (fits && decade * times >= low && decade * times <= high) {
          values.push_back(decade * times);
        }
      }
    }
    return values;
  }
  // One tick alone gives no scale.
  for (const int limit = 2 * most; values.size() < 2 && most <= limit; ++most) {
    const double step = round_step((high - low) * 0.99 / most, steps);
    const double first = std::ceil(low / step);
    values.clear();
    for (int tick = 0; tick <= most && (first + tick) * step <= high; ++tick) {
      values.push_back((first + tick) * step);
    }
  }
  return values;
}

ChartAxis duration_axis(double longest) {
  return {0, std::max(longest, 1.0) * kHeadroom, ChartAxis::Steps::kWhole, round_duration};
}

ChartAxis count_axis(double most) {
  return {0, (most > 0 ? most : 1) * kHeadroom,
          most >= 1 ? ChartAxis::Steps::kWhole : ChartAxis::Steps::kDecimal, brief_count};
}

ChartAxis share_axis() {
  return {0, kHeadroom, ChartAxis::Steps::kDecimal,
          [](double share) { return QString("%1%").arg(qRound(share * 100)); }};
}

}  // namespace gprof::gui
