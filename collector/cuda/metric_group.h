// Hardware metrics that are collected together. This side of CUPTI needs no GPU.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collector/cuda/api.h"

namespace gprof::cuda {

using MetricValues = std::map<std::string, double>;

std::vector<const char*> c_strings(const std::vector<std::string>& texts);

// What later chips call a metric, such as dram__bytes_op_read.sum. For most, the same.
std::string later_name(const std::string& metric);

class MetricGroup {
 public:
  // Nothing if the chip lacks one of the metrics, also under its later name. Throws Error for any
  // other failure.
  static std::optional<MetricGroup> create(
      const std::string& chip, std::vector<std::string> names,
      CUpti_ProfilerType type = CUPTI_PROFILER_TYPE_RANGE_PROFILER);

  // False, with no change, if the chip lacks a metric or the group would take several passes.
  bool add_to_one_pass(const std::string& chip, const std::vector<std::string>& more,
                       CUpti_ProfilerType type = CUPTI_PROFILER_TYPE_RANGE_PROFILER);

  [[nodiscard]] std::size_t passes() const { return passes_; }
  [[nodiscard]] const std::vector<std::uint8_t>& config() const { return config_; }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] const std::vector<std::string>& names_on_chip() const { return names_on_chip_; }

  // The values of one range in a counter data image.
  [[nodiscard]] MetricValues evaluate(const std::vector<std::uint8_t>& image,
                                      std::size_t range) const;

 private:
  static std::optional<MetricGroup> configure(const std::string& chip,
                                              std::vector<std::string> names_on_chip,
                                              CUpti_ProfilerType type);

  std::shared_ptr<CUpti_Profiler_Host_Object> host_;
  std::vector<std::string> names_;  // as they were asked for, and as their values are given
  std::vector<std::string> names_on_chip_;
  std::vector<std::uint8_t> config_;
  std::size_t passes_ = 0;
};

// The metrics among these that the chip has, by those very names.
std::vector<std::string> those_on_chip(const std::string& chip, std::vector<std::string> metrics);

struct MetricDescription {
  std::string name;  // without a roll-up such as .sum
  std::string description;
};

std::vector<MetricDescription> list_metrics(const std::string& chip);

}  // namespace gprof::cuda
