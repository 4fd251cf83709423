#include "collector/cuda/source_session.h"

#include <algorithm>
#include <array>
#include <utility>

namespace gprof::cuda {
namespace {

using format::InstructionRecord;

constexpr std::array<std::pair<const char*, SourceSession::Field>, 11> kMetrics = {{
    {"smsp__sass_inst_executed", &InstructionRecord::executed},
    {"smsp__sass_thread_inst_executed", &InstructionRecord::thread_executed},
    {"smsp__sass_inst_executed_op_global_ld", &InstructionRecord::global_loads},
    {"smsp__sass_inst_executed_op_global_st", &InstructionRecord::global_stores},
    {"smsp__sass_sectors_mem_global", &InstructionRecord::sectors},
    {"smsp__sass_sectors_mem_global_ideal", &InstructionRecord::ideal_sectors},
    {"smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared", &InstructionRecord::wavefronts},
    {"smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared_ideal", &InstructionRecord::ideal_wavefronts},
    {"smsp__sass_inst_executed_op_branch", &InstructionRecord::branches},
    {"smsp__sass_branch_targets_threads_divergent", &InstructionRecord::divergent_branches},
    {"smsp__sass_inst_executed_op_local", &InstructionRecord::local_accesses},
}};

// Copies from global to shared memory are loads too.
constexpr const char* kAsyncLoads = "smsp__sass_inst_executed_op_ldgsts";
constexpr const char* kPredicatedOn = "smsp__sass_thread_inst_executed_pred_on";

std::uint64_t id_of_metric(const std::string& chip, const char* name) {
  GPROF_PARAMS(CUpti_SassMetrics_GetProperties_Params, properties);
  properties.pChipName = chip.c_str();
  properties.pMetricName = name;
  api().cuptiSassMetricsGetProperties.checked(&properties);
  return properties.metric.metricId;
}

void disable(CUcontext context) {
  GPROF_PARAMS(CUpti_SassMetricsDisable_Params, end);
  end.ctx = context;
  api().cuptiSassMetricsDisable(&end);
}

}  // namespace

SourceSession::SourceSession(std::uint32_t device, const std::string& chip) {
  fields_ = find_metrics(chip);
  std::vector<CUpti_SassMetrics_Config> metrics;
  metrics.reserve(fields_.size());
  for (const auto& [id, field] : fields_) {
    metrics.push_back({id, CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU});
  }
  GPROF_PARAMS(CUpti_SassMetricsSetConfig_Params, config);
  config.numOfMetricConfig = metrics.size();
  config.pConfigs = metrics.data();
  config.deviceIndex = device;
  api().cuptiSassMetricsSetConfig.checked(&config);
}

std::map<std::uint64_t, SourceSession::Field> SourceSession::find_metrics(const std::string& chip) {
  std::map<std::uint64_t, Field> fields;
  for (const auto& [name, field] : kMetrics) fields[id_of_metric(chip, name)] = field;
  // Until the counts are read, this field holds the other lanes.
  fields[id_of_metric(chip, kPredicatedOn)] = &InstructionRecord::predicated_off;
  try {
    fields[id_of_metric(chip, kAsyncLoads)] = &InstructionRecord::global_loads;
  } catch (const Error&) {
    // Chips before Ampere have none.
  }
  return fields;
}

void SourceSession::start(CUcontext context) {
  GPROF_PARAMS(CUpti_SassMetricsEnable_Params, enable);
  enable.ctx = context;
  enable.enableLazyPatching = 1;
  api().cuptiSassMetricsEnable.checked(&enable);
}

std::vector<FunctionCounts> SourceSession::stop(CUcontext context) {
  try {
    std::vector<FunctionCounts> counts = read(context);
    disable(context);
    return counts;
  } catch (...) {
    disable(context);
    throw;
  }
}

std::vector<FunctionCounts> SourceSession::read(CUcontext context) const {
  GPROF_PARAMS(CUpti_SassMetricsGetDataProperties_Params, properties);
  properties.ctx = context;
  api().cuptiSassMetricsGetDataProperties.checked(&properties);
  const std::size_t instances = properties.numOfInstances;
  if (properties.numOfPatchedInstructionRecords == 0) return {};

  // One record comes for each instruction and metric.
  std::vector<CUpti_SassMetrics_Data> records(properties.numOfPatchedInstructionRecords);
  std::vector<CUpti_SassMetrics_InstanceValue> values(records.size() * instances);
  for (std::size_t i = 0; i < records.size(); ++i) {
    records[i].structSize = sizeof(CUpti_SassMetrics_Data);
    records[i].pInstanceValues = &values[i * instances];
  }
  GPROF_PARAMS(CUpti_SassMetricsFlushData_Params, flush);
  flush.ctx = context;
  flush.numOfPatchedInstructionRecords = records.size();
  flush.numOfInstances = instances;
  flush.pMetricsData = records.data();
  api().cuptiSassMetricsFlushData.checked(&flush);

  std::map<std::string_view, std::map<std::uint32_t, InstructionRecord>> by_function;
  for (const CUpti_SassMetrics_Data& record : records) {
    for (std::size_t i = 0; i < instances; ++i) {
      const auto [metric, value] = record.pInstanceValues[i];
      const auto field = fields_.find(metric);
      if (value == 0 || field == fields_.end() || record.functionName == nullptr) continue;
      InstructionRecord& instruction = by_function[record.functionName][record.pcOffset];
      instruction.offset = record.pcOffset;
      instruction.*(field->second) += value;
    }
  }

  std::vector<FunctionCounts> functions;
  for (const auto& [name, instructions] : by_function) {
    FunctionCounts& function = functions.emplace_back();
    function.name = name;
    for (auto [offset, counts] : instructions) {
      counts.predicated_off =
          counts.thread_executed - std::min(counts.predicated_off, counts.thread_executed);
      function.instructions.push_back(counts);
    }
  }
  return functions;
}

}  // namespace gprof::cuda
