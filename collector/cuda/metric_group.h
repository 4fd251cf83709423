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

class MetricGroup {
 public:
  // Nothing if the chip lacks one of the metrics. Throws Error for any other failure.
  static std::optional<MetricGroup> create(const std::string& chip, std::vector<std::string> names);

  // False, with no change, if the chip lacks the metric or the group would take several passes.
  bool add_to_one_pass(const std::string& chip, const std::string& name);

  [[nodiscard]] std::size_t passes() const { return passes_; }
  [[nodiscard]] const std::vector<std::uint8_t>& config() const { return config_; }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  // The values of one range in a counter data image.
  [[nodiscard]] MetricValues evaluate(const std::vector<std::uint8_t>& image,
                                      std::size_t range) const;

 private:
  std::shared_ptr<CUpti_Profiler_Host_Object> host_;
  std::vector<std::string> names_;
  std::vector<std::uint8_t> config_;
  std::size_t passes_ = 0;
};

// The one-pass group behind every kernel's occupancy, traffic and verdict. Throws Error.
MetricGroup standard_counters(const std::string& chip);

// Its values under the names that a trace uses.
MetricValues as_trace_counters(const MetricValues& values);
// How many instructions the warps executed, if that was counted.
std::optional<std::uint64_t> instructions_in(const MetricValues& values);

// Whether two runs of a kernel sent as much through L1. False if that was not counted.
bool have_equal_l1_traffic(const MetricValues& one, const MetricValues& other);

struct MetricDescription {
  std::string name;  // without a roll-up such as .sum
  std::string description;
};

std::vector<MetricDescription> list_metrics(const std::string& chip);

}  // namespace gprof::cuda
