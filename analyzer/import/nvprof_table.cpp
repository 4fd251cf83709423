#include "analyzer/import/nvprof_table.h"

#include <algorithm>
#include <cmath>

#include "analyzer/import/trace_builder.h"

namespace gprof::analyzer {
namespace {

using UnitFactors = std::map<std::string_view, double>;

const UnitFactors& time_factors() {
  static const UnitFactors factors = {{"s", 1e9},       {"ms", 1e6},      {"us", 1e3},
                                      {"\u00b5s", 1e3}, {"\u03bcs", 1e3}, {"ns", 1}};
  return factors;
}

// nvprof's are powers of 1,024, in rates too.
const UnitFactors& byte_factors() {
  static const UnitFactors factors = {
      {"b", 1}, {"kb", 0x1p10}, {"mb", 0x1p20}, {"gb", 0x1p30}, {"tb", 0x1p40}};
  return factors;
}

bool is_absent(std::string_view cell) {
  return cell.empty() || cell == "-";
}

}  // namespace

std::optional<NvprofHeader> nvprof_header(std::string_view line) {
  using enum NvprofKind;
  if (auto cells = header_with(line, {"duration", "start", "name"})) {
    const bool on_gpu = cells->has("device") || cells->has("grid x") || cells->has("stream");
    return NvprofHeader{on_gpu ? kGpuTrace : kApiTrace, *cells};
  }
  if (auto cells = header_with(line, {"calls", "time", "name"})) return {{kSummary, *cells}};
  if (auto cells = header_with(line, {"invocations", "kernel"})) return {{kMetrics, *cells}};
  if (auto cells = header_with(line, {"stream", "kernel", "device"})) {
    return {{kMetricsByLaunch, *cells}};
  }
  if (auto cells = header_with(line, {"avg size", "count"})) return {{kOther, *cells}};
  return std::nullopt;
}

NvprofTable::NvprofTable(TableReader& reader, NvprofHeader header)
    : reader_(reader), header_(std::move(header)), units_(header_.cells.names.size()) {
  Cells& names = header_.cells.names;
  std::ranges::replace(names, std::string("correlation id"), std::string("correlation_id"));
  reader.check_names_differ(names);
  for (std::size_t place = 0; place < names.size(); ++place) places_[names[place]] = place;
}

bool NvprofTable::take_row(std::string_view line) {
  row_ = &reader_.row(line, header_.cells);
  const auto has_digit = [&](const auto& column) {
    return !column.first.empty() &&
           (*row_)[column.second].find_first_of("0123456789") != std::string::npos;
  };
  if (!text("name").empty() || !text("kernel").empty() || std::ranges::any_of(places_, has_digit)) {
    return true;
  }
  std::ranges::transform(*row_, units_.begin(), lower_case);
  return false;
}

std::string_view NvprofTable::text(std::string_view column) const {
  const auto place = places_.find(column);
  return place == places_.end() ? std::string_view() : (*row_)[place->second];
}

std::string_view NvprofTable::required_text(std::string_view column) const {
  if (text(column).empty()) reader_.fail_cell(column, "", "");
  return text(column);
}

std::pair<std::string_view, std::string> NvprofTable::quantity(std::string_view column) const {
  const std::string_view cell = text(column);
  const std::size_t digits = cell.find_last_of("0123456789") + 1;
  if (digits == 0 || digits == cell.size()) return {cell, units_[places_.find(column)->second]};
  return {cell.substr(0, digits), lower_case(trimmed(cell.substr(digits)))};
}

double NvprofTable::scaled(std::string_view column, const UnitFactors& factors, double largest) {
  const auto [number, unit] = quantity(column);
  const auto factor = factors.find(unit);
  if (unit.empty()) {
    reader_.fail_cell(column, number, "with no unit: the row of units under the header is missing");
  }
  if (factor == factors.end())
    reader_.fail_cell(std::string(column) + "'s unit", unit, "which is unknown");
  coarse_ = coarse_ || (unit == "s" && column != "start");
  return reader_.real(number, column, largest / factor->second) * factor->second;
}

std::optional<Time> NvprofTable::time(std::string_view column, double largest) {
  if (is_absent(text(column))) return std::nullopt;
  return std::llround(scaled(column, time_factors(), largest));
}

std::optional<std::uint64_t> NvprofTable::bytes(std::string_view column, double largest) {
  if (is_absent(text(column))) return std::nullopt;
  // Bytes are whole, so a mark in them may group thousands.
  if (const auto [number, unit] = quantity(column); unit == "b") {
    return reader_.whole(number, column, static_cast<std::uint64_t>(largest));
  }
  return std::llround(scaled(column, byte_factors(), largest));
}

std::optional<std::uint32_t> NvprofTable::id(std::string_view column) {
  if (is_absent(text(column))) return std::nullopt;
  return reader_.whole(text(column), column, UINT32_MAX);
}

Time NvprofTable::duration(std::string_view column) {
  const std::optional<Time> value = time(column, kLongestImportedTime);
  if (!value) reader_.fail_cell(column, "", "");
  return *value;
}

std::uint64_t NvprofTable::count(std::string_view column) {
  const std::uint64_t value = reader_.whole(text(column), column, UINT32_MAX);
  if (value == 0) reader_.fail_cell(column, text(column), "and must be 1 or more");
  return value;
}

std::optional<MetricValue> NvprofTable::metric(std::string_view column) {
  constexpr double kLargestMetric = 1e30;
  const std::string_view cell = text(column);
  if (is_absent(cell) || cell.starts_with('<') || cell.starts_with('[')) return std::nullopt;
  if (column == "avg" && text("metric name").ends_with(" instances)")) return std::nullopt;
  if (const std::size_t open = cell.find('('); open != cell.npos && cell.ends_with(')')) {
    constexpr std::uint64_t kHighestLevel = 10;
    const std::string_view level = cell.substr(open + 1, cell.size() - open - 2);
    return {{static_cast<double>(reader_.whole(level, column, kHighestLevel)), MetricUnit::kLevel}};
  }
  const auto [number, unit] = quantity(column);
  // A device's overhead can be measured as a little below zero.
  const bool negative = number.starts_with('-');
  const double value =
      reader_.real(number.substr(negative ? 1 : 0), column, kLargestMetric) * (negative ? -1 : 1);
  if (unit == "%") return {{value, MetricUnit::kPercent}};
  if (unit.empty()) {
    const bool whole = value == std::floor(value) && number.find_first_of(".,") == number.npos;
    return {{value, whole ? MetricUnit::kCount : MetricUnit::kReal}};
  }
  const bool is_rate = unit.ends_with("/s");
  const auto factor = byte_factors().find(unit.substr(0, unit.size() - (is_rate ? 2 : 0)));
  if (factor == byte_factors().end()) reader_.fail_cell(column, cell, "whose unit is unknown");
  return {{value * factor->second, is_rate ? MetricUnit::kBytesPerSecond : MetricUnit::kCount}};
}

}  // namespace gprof::analyzer
