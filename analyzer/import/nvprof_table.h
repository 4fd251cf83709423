// One of nvprof's CSV tables: which it is, and its cells in their units.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "analyzer/import/table_reader.h"
#include "analyzer/model/imported.h"

namespace gprof::analyzer {

enum class NvprofKind : std::uint8_t {
  kSummary,
  kGpuTrace,
  kApiTrace,
  kMetrics,          // or events
  kMetricsByLaunch,  // a column for each
  kOther,            // one that is not read
};

struct NvprofHeader {
  NvprofKind kind = NvprofKind::kOther;
  HeaderCells cells;
};

std::optional<NvprofHeader> nvprof_header(std::string_view line);

struct MetricValue {
  double value = 0;
  MetricUnit unit = MetricUnit::kReal;
};

// Columns go by their lower-case names. These throw LineError.
class NvprofTable {
 public:
  NvprofTable(TableReader& reader, NvprofHeader header);

  [[nodiscard]] const NvprofHeader& header() const { return header_; }
  [[nodiscard]] const TableReader& reader() const { return reader_; }
  // Whether a time came in seconds, whose six decimals stop at the microsecond.
  [[nodiscard]] bool has_coarse_times() const { return coarse_; }

  // Makes it the current row. False if it was the row of units.
  bool take_row(std::string_view line);

  // Empty if the table has no such column.
  [[nodiscard]] std::string_view text(std::string_view column) const;
  [[nodiscard]] std::string_view required_text(std::string_view column) const;

  // These give nothing for an empty cell.
  std::optional<Time> time(std::string_view column, double largest);
  std::optional<std::uint64_t> bytes(std::string_view column, double largest);
  std::optional<std::uint32_t> id(std::string_view column);
  // Also nothing for <OVERFLOW>, <INVALID> and a list of values.
  std::optional<MetricValue> metric(std::string_view column);

  Time duration(std::string_view column);
  std::uint64_t count(std::string_view column);  // 1 or more

 private:
  // A cell's number, and its own unit or else its column's.
  [[nodiscard]] std::pair<std::string_view, std::string> quantity(std::string_view column) const;
  double scaled(std::string_view column, const std::map<std::string_view, double>& factors,
                double largest);

  TableReader& reader_;
  NvprofHeader header_;
  std::map<std::string, std::size_t, std::less<>> places_;
  Cells units_;
  const Cells* row_ = nullptr;
  bool coarse_ = false;
};

}  // namespace gprof::analyzer
