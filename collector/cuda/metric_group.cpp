#include "collector/cuda/metric_group.h"

#include <array>
#include <cmath>

#include "collector/format/metadata.h"

namespace gprof::cuda {
namespace {

constexpr const char* kDuration = "gpu__time_duration.sum";
constexpr const char* kWarpsActive = "sm__warps_active.avg.pct_of_peak_sustained_active";
constexpr const char* kInstructions = "smsp__inst_executed.sum";

struct DramNames {
  const char* read;
  const char* write;
};
constexpr std::array<DramNames, 2> kDramSpellings = {{
    {"dram__bytes_read.sum", "dram__bytes_write.sum"},
    {"dram__bytes_op_read.sum", "dram__bytes_op_write.sum"},
}};

std::shared_ptr<CUpti_Profiler_Host_Object> open_host(const std::string& chip) {
  GPROF_PARAMS(CUpti_Profiler_Host_Initialize_Params, initialize);
  initialize.profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER;
  initialize.pChipName = chip.c_str();
  api().cuptiProfilerHostInitialize.checked(&initialize);
  return {initialize.pHostObject, [](CUpti_Profiler_Host_Object* host) {
            GPROF_PARAMS(CUpti_Profiler_Host_Deinitialize_Params, deinitialize);
            deinitialize.pHostObject = host;
            api().cuptiProfilerHostDeinitialize(&deinitialize);
          }};
}

}  // namespace

std::vector<const char*> c_strings(const std::vector<std::string>& texts) {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  return pointers;
}

std::optional<MetricGroup> MetricGroup::create(const std::string& chip,
                                               std::vector<std::string> names) {
  MetricGroup group;
  group.host_ = open_host(chip);
  group.names_ = std::move(names);

  // In one call: each further call would cost a further pass.
  std::vector<const char*> pointers = c_strings(group.names_);
  GPROF_PARAMS(CUpti_Profiler_Host_ConfigAddMetrics_Params, add);
  add.pHostObject = group.host_.get();
  add.ppMetricNames = pointers.data();
  add.numMetrics = pointers.size();
  if (api().cuptiProfilerHostConfigAddMetrics(&add) != CUPTI_SUCCESS) return std::nullopt;

  GPROF_PARAMS(CUpti_Profiler_Host_GetConfigImageSize_Params, size);
  size.pHostObject = group.host_.get();
  api().cuptiProfilerHostGetConfigImageSize.checked(&size);
  group.config_.resize(size.configImageSize);

  GPROF_PARAMS(CUpti_Profiler_Host_GetConfigImage_Params, image);
  image.pHostObject = group.host_.get();
  image.configImageSize = group.config_.size();
  image.pConfigImage = group.config_.data();
  api().cuptiProfilerHostGetConfigImage.checked(&image);

  GPROF_PARAMS(CUpti_Profiler_Host_GetNumOfPasses_Params, passes);
  passes.configImageSize = group.config_.size();
  passes.pConfigImage = group.config_.data();
  api().cuptiProfilerHostGetNumOfPasses.checked(&passes);
  group.passes_ = passes.numOfPasses;
  return group;
}

MetricValues MetricGroup::evaluate(const std::vector<std::uint8_t>& image) const {
  std::vector<const char*> pointers = c_strings(names_);
  std::vector<double> numbers(names_.size());
  GPROF_PARAMS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, evaluation);
  evaluation.pHostObject = host_.get();
  evaluation.pCounterDataImage = image.data();
  evaluation.counterDataImageSize = image.size();
  evaluation.ppMetricNames = pointers.data();
  evaluation.numMetrics = pointers.size();
  evaluation.pMetricValues = numbers.data();
  api().cuptiProfilerHostEvaluateToGpuValues.checked(&evaluation);

  MetricValues values;
  for (std::size_t i = 0; i < names_.size(); ++i) {
    if (std::isfinite(numbers[i])) values[names_[i]] = numbers[i];
  }
  return values;
}

MetricGroup standard_counters(const std::string& chip) {
  for (const DramNames& dram : kDramSpellings) {
    auto group =
        MetricGroup::create(chip, {kDuration, kWarpsActive, kInstructions, dram.read, dram.write});
    if (group && group->passes() == 1) return *group;
  }
  // Chips that share memory with the CPU have no DRAM counters.
  auto group = MetricGroup::create(chip, {kDuration, kWarpsActive, kInstructions});
  if (group && group->passes() == 1) return *group;
  throw Error("the " + chip + " chip has no one-pass set of the basic counters");
}

MetricValues as_trace_counters(const MetricValues& values) {
  MetricValues counters;
  const auto copy = [&](const char* from, const char* to, double scale) {
    if (const auto found = values.find(from); found != values.end()) {
      counters[to] = found->second * scale;
    }
  };
  copy(kDuration, format::kCounterDurationNs, 1);
  copy(kWarpsActive, format::kCounterAchievedOccupancy, 0.01);
  copy(kInstructions, format::kCounterInstructions, 1);
  for (const DramNames& dram : kDramSpellings) {
    copy(dram.read, format::kCounterDramReadBytes, 1);
    copy(dram.write, format::kCounterDramWriteBytes, 1);
  }
  return counters;
}

std::vector<MetricDescription> list_metrics(const std::string& chip) {
  const auto host = open_host(chip);
  std::vector<MetricDescription> metrics;
  for (const CUpti_MetricType type :
       {CUPTI_METRIC_TYPE_COUNTER, CUPTI_METRIC_TYPE_RATIO, CUPTI_METRIC_TYPE_THROUGHPUT}) {
    GPROF_PARAMS(CUpti_Profiler_Host_GetBaseMetrics_Params, list);
    list.pHostObject = host.get();
    list.metricType = type;
    api().cuptiProfilerHostGetBaseMetrics.checked(&list);
    const std::vector<std::string> names(list.ppMetricNames, list.ppMetricNames + list.numMetrics);
    for (const std::string& name : names) {
      GPROF_PARAMS(CUpti_Profiler_Host_GetMetricProperties_Params, properties);
      properties.pHostObject = host.get();
      properties.pMetricName = name.c_str();
      api().cuptiProfilerHostGetMetricProperties(&properties);
      metrics.push_back({name, properties.pDescription != nullptr ? properties.pDescription : ""});
    }
  }
  return metrics;
}

}  // namespace gprof::cuda
