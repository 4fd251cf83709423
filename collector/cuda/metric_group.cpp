#include "collector/cuda/metric_group.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

namespace gprof::cuda {
namespace {

// Metrics that later chips have under another name, with the same meaning.
constexpr auto kRenamed = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"dram__bytes_read", "dram__bytes_op_read"},
    {"dram__bytes_write", "dram__bytes_op_write"},
    {"dram__sectors_read", "dram__sectors_op_read"},
    {"dram__sectors_write", "dram__sectors_op_write"},
    {"lts__t_sectors_aperture_sysmem_op_read", "syslts__t_sectors_aperture_sysmem_op_read"},
    {"lts__t_sectors_aperture_sysmem_op_write", "syslts__t_sectors_aperture_sysmem_op_write"},
    {"sm__pipe_tensor_op_hmma_cycles_active", "sm__pipe_tensor_subpipe_hmma_cycles_active"},
    {"sm__pipe_tensor_op_imma_cycles_active", "sm__pipe_tensor_subpipe_imma_cycles_active"},
    {"smsp__inst_executed_pipe_fp16", "smsp__inst_executed_pipe_fma_type_fp16"},
});

std::shared_ptr<CUpti_Profiler_Host_Object> open_host(
    const std::string& chip, CUpti_ProfilerType type = CUPTI_PROFILER_TYPE_RANGE_PROFILER) {
  load_counter_library();
  GPROF_PARAMS(CUpti_Profiler_Host_Initialize_Params, initialize);
  initialize.profilerType = type;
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

std::string later_name(const std::string& metric) {
  const std::string_view base = std::string_view(metric).substr(0, metric.find('.'));
  const auto renamed = std::ranges::find(kRenamed, base, [](const auto& row) { return row.first; });
  if (renamed == kRenamed.end()) return metric;
  return std::string(renamed->second) + metric.substr(base.size());
}

std::optional<MetricGroup> MetricGroup::create(const std::string& chip,
                                               std::vector<std::string> names,
                                               CUpti_ProfilerType type) {
  std::optional<MetricGroup> group = configure(chip, names, type);
  if (!group) {
    std::vector<std::string> on_chip = names;
    for (std::string& name : on_chip) {
      if (later_name(name) != name && !configure(chip, {name}, type)) name = later_name(name);
    }
    if (on_chip != names) group = configure(chip, std::move(on_chip), type);
  }
  if (group) group->names_ = std::move(names);
  return group;
}

std::optional<MetricGroup> MetricGroup::configure(const std::string& chip,
                                                  std::vector<std::string> names_on_chip,
                                                  CUpti_ProfilerType type) {
  MetricGroup group;
  group.host_ = open_host(chip, type);
  group.names_on_chip_ = std::move(names_on_chip);

  // In one call: each further call would cost a further pass.
  std::vector<const char*> pointers = c_strings(group.names_on_chip_);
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

MetricValues MetricGroup::evaluate(const std::vector<std::uint8_t>& image,
                                   std::size_t range) const {
  std::vector<const char*> pointers = c_strings(names_on_chip_);
  std::vector<double> numbers(names_.size());
  GPROF_PARAMS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, evaluation);
  evaluation.pHostObject = host_.get();
  evaluation.pCounterDataImage = image.data();
  evaluation.counterDataImageSize = image.size();
  evaluation.rangeIndex = range;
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

bool MetricGroup::add_to_one_pass(const std::string& chip, const std::vector<std::string>& more,
                                  CUpti_ProfilerType type) {
  std::vector<std::string> names = names_;
  names.insert(names.end(), more.begin(), more.end());
  std::optional<MetricGroup> larger = create(chip, std::move(names), type);
  if (!larger || larger->passes() != 1) return false;
  *this = std::move(*larger);
  return true;
}

std::vector<std::string> those_on_chip(const std::string& chip, std::vector<std::string> metrics) {
  const auto host = open_host(chip);
  std::erase_if(metrics, [&](const std::string& metric) {
    GPROF_PARAMS(CUpti_Profiler_Host_GetMetricProperties_Params, properties);
    properties.pHostObject = host.get();
    properties.pMetricName = metric.c_str();  // CUPTI 12 wants it whole, with its roll-up
    return api().cuptiProfilerHostGetMetricProperties(&properties) != CUPTI_SUCCESS;
  });
  return metrics;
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
