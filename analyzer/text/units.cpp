#include "analyzer/text/units.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <initializer_list>

namespace gprof::analyzer {
namespace {

// The smallest value that would round to four digits.
constexpr double kNextUnit = 999.5;

std::string three_digits(double value) {
  const int decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
  return fmt::format("{:.{}f}", value, decimals);
}

std::string scaled(double value, double step, std::initializer_list<const char*> units) {
  const auto* unit = units.begin();
  if (value < kNextUnit) return fmt::format("{:.0f} {}", value, *unit);
  for (; value >= kNextUnit && unit + 1 != units.end(); ++unit) value /= step;
  return fmt::format("{} {}", three_digits(value), *unit);
}

}  // namespace

std::string format_duration(Time nanoseconds) {
  return scaled(static_cast<double>(nanoseconds), 1000, {"ns", "us", "ms", "s"});
}

std::string format_estimate(Time nanoseconds, bool is_estimate) {
  return (is_estimate ? "~" : "") + format_duration(nanoseconds);
}

std::string format_moment(Time offset) {
  constexpr Time kSecond = 1'000'000'000;
  return fmt::format("{}.{:09} s", offset / kSecond, offset % kSecond);
}

std::string format_age(Time offset) {
  constexpr Time kTenth = 100'000'000;
  const Time tenths = std::max<Time>(offset, 0) / kTenth;
  const Time seconds = tenths / 10;
  const Time minutes = seconds / 60;
  const Time hours = minutes / 60;
  if (minutes == 0) return fmt::format("{}.{} s", seconds, tenths % 10);
  if (hours == 0) return fmt::format("{} min {:02} s", minutes, seconds % 60);
  if (hours < 24) return fmt::format("{} h {:02} min", hours, minutes % 60);
  return fmt::format("{} d {:02} h {:02} min", hours / 24, hours % 24, minutes % 60);
}

std::string format_bytes(std::uint64_t bytes) {
  return scaled(static_cast<double>(bytes), 1024, {"B", "KiB", "MiB", "GiB", "TiB"});
}

std::string format_count(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t group = digits.size(); group > 3; group -= 3) digits.insert(group - 3, ",");
  return digits;
}

std::string format_share(double share) {
  const double percent = share * 100;
  if (percent > 0 && percent < 0.1) return "<0.1%";
  if (percent > 99.9 && percent < 100) return ">99.9%";
  const bool near_an_end = (percent > 0 && percent < 9.95) || (percent >= 99.5 && percent < 100);
  return fmt::format("{:.{}f}%", percent, near_an_end ? 1 : 0);
}

std::string format_ratio(double ratio) {
  return fmt::format("{:.{}f}x", ratio, ratio < 2 ? 2 : 1);
}

std::string format_metric(double value) {
  const bool large = value >= 1000 && value < 1e18;
  return large ? format_count(std::llround(value)) : fmt::format("{:.6g}", value);
}

std::string format_flop_rate(double flops_per_second) {
  return scaled(flops_per_second, 1000,
                {"FLOP/s", "kFLOP/s", "MFLOP/s", "GFLOP/s", "TFLOP/s", "PFLOP/s"});
}

std::string format_intensity(double flops_a_byte) {
  return flops_a_byte < 1 ? fmt::format("{:.3g}", flops_a_byte) : three_digits(flops_a_byte);
}

std::string format_metric_in(double value, MetricUnit unit) {
  if (unit == MetricUnit::kShare) return format_share(value);
  if (unit == MetricUnit::kBytes) {
    return format_bytes(static_cast<std::uint64_t>(std::clamp(value, 0.0, 1e19)));
  }
  if (unit == MetricUnit::kPercent) return format_metric(value) + "%";
  if (unit == MetricUnit::kLevel) return format_metric(value) + " of 10";
  if (unit != MetricUnit::kBytesPerSecond) return format_metric(value);
  const bool scales = value >= 1024 && value < 1e18;
  return scales ? format_bytes(std::llround(value)) + "/s" : format_metric(value) + " B/s";
}

std::string format_dims(const format::Dim3& dims) {
  const int shown = dims[2] > 1 ? 3 : dims[1] > 1 ? 2 : 1;
  return fmt::format("{}", fmt::join(dims.begin(), dims.begin() + shown, "x"));
}

std::optional<std::string> format_bandwidth(std::uint64_t bytes, Time nanoseconds) {
  if (nanoseconds <= 0) return std::nullopt;
  const double rate = static_cast<double>(bytes) / static_cast<double>(nanoseconds);
  return (rate > 0 && rate < 0.01 ? "<0.01" : three_digits(rate)) + " GB/s";
}

std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", noun);
  if (!plural.empty()) return fmt::format("{} {}", format_count(count), plural);
  return fmt::format("{} {}s", format_count(count), noun);
}

}  // namespace gprof::analyzer
