#include "collector/cuda/metric_group.h"

#include <array>
#include <cmath>
#include <string_view>

#include "collector/format/metadata.h"

namespace gprof::cuda {
namespace {

struct StandardCounter {
  const char* metric;
  const char* name_in_trace = nullptr;
  double scale = 1;
};

constexpr const char* kInstructions = "smsp__inst_executed.sum";
constexpr const char* kWavefronts = "l1tex__data_pipe_lsu_wavefronts.sum";
constexpr const char* kSectors = "l1tex__t_sectors_pipe_lsu.sum";

// Each is taken if the chip has it and it fits in the same pass as those before.
constexpr auto kStandardCounters = std::to_array<StandardCounter>({
    {"gpu__time_duration.sum", format::kCounterDurationNs},
    {"sm__warps_active.avg.pct_of_peak_sustained_active", format::kCounterAchievedOccupancy, 0.01},
    {kInstructions, format::kCounterInstructions},
    {"dram__bytes_read.sum", format::kCounterDramReadBytes},
    {"dram__bytes_write.sum", format::kCounterDramWriteBytes},
    {"dram__bytes_op_read.sum", format::kCounterDramReadBytes},
    {"dram__bytes_op_write.sum", format::kCounterDramWriteBytes},
    {"smsp__issue_active.avg.pct_of_peak_sustained_elapsed", format::kCounterIssueBusy, 0.01},
    {"l1tex__data_pipe_lsu_wavefronts.avg.pct_of_peak_sustained_elapsed", format::kCounterL1Busy,
     0.01},
    {"lts__t_sectors.avg.pct_of_peak_sustained_elapsed", format::kCounterL2Busy, 0.01},
    {"sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed", format::kCounterTensorBusy,
     0.01},
    {"smsp__inst_executed_pipe_fp64.avg.pct_of_peak_sustained_elapsed", format::kCounterFp64Busy,
     0.01},
    {kWavefronts},
    {kSectors},
});

std::shared_ptr<CUpti_Profiler_Host_Object> open_host(const std::string& chip) {
  load_counter_library();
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

MetricValues MetricGroup::evaluate(const std::vector<std::uint8_t>& image,
                                   std::size_t range) const {
  std::vector<const char*> pointers = c_strings(names_);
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

bool MetricGroup::add_to_one_pass(const std::string& chip, const std::string& name) {
  std::vector<std::string> names = names_;
  names.push_back(name);
  std::optional<MetricGroup> larger = create(chip, std::move(names));
  if (!larger || larger->passes() != 1) return false;
  *this = std::move(*larger);
  return true;
}

MetricGroup standard_counters(const std::string& chip) {
  // Each try takes some 5 ms, and most chips have all but one spelling of the DRAM counters.
  std::vector<std::string> usual;
  for (const StandardCounter& counter : kStandardCounters) {
    if (!std::string_view(counter.metric).starts_with("dram__bytes_op_")) {
      usual.emplace_back(counter.metric);
    }
  }
  if (auto all = MetricGroup::create(chip, usual); all && all->passes() == 1) return *all;

  MetricGroup group;
  for (const StandardCounter& counter : kStandardCounters) {
    group.add_to_one_pass(chip, counter.metric);
  }
  if (group.names().empty()) throw Error("the " + chip + " chip has none of the basic counters");
  return group;
}

MetricValues as_trace_counters(const MetricValues& values) {
  MetricValues counters;
  for (const StandardCounter& counter : kStandardCounters) {
    const auto found = values.find(counter.metric);
    if (found != values.end() && counter.name_in_trace != nullptr) {
      counters[counter.name_in_trace] = found->second * counter.scale;
    }
  }
  return counters;
}

std::optional<std::uint64_t> instructions_in(const MetricValues& values) {
  const auto found = values.find(kInstructions);
  if (found == values.end()) return std::nullopt;
  return static_cast<std::uint64_t>(found->second);
}

bool have_equal_l1_traffic(const MetricValues& one, const MetricValues& other) {
  const auto within = [&](double part, const char* metric) {
    return one.contains(metric) && other.contains(metric) &&
           std::abs(one.at(metric) - other.at(metric)) <= part * one.at(metric);
  };
  // Wavefronts vary a little from run to run, as accesses meet data that is coming in.
  return within(0.001, kSectors) && within(0.02, kWavefronts);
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
