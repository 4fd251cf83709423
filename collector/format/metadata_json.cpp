#include "collector/format/metadata_json.h"

#include <limits>
#include <nlohmann/json.hpp>
#include <type_traits>

#include "collector/format/error.h"
#include "collector/format/metadata.h"

namespace gprof::format {
namespace {

constexpr int kMaxDepth = 16;

nlohmann::json parse(std::string_view text) {
  return nlohmann::json::parse(text, [](int depth, auto /*event*/, auto& /*value*/) {
    if (depth > kMaxDepth) throw TraceError("metadata is nested too deeply");
    return true;
  });
}

// JSON stores a value that is not finite as null, and that must not cost the other values.
void restore_not_numbers(nlohmann::json& measurement) {
  for (const char* key : {"counters", "metrics"}) {
    if (!measurement.contains(key)) continue;
    for (nlohmann::json& value : measurement[key]) {
      if (value.is_null()) value = std::numeric_limits<double>::quiet_NaN();
    }
  }
}

}  // namespace

template <class Metadata>
std::string to_json_text(const Metadata& metadata) {
  return nlohmann::json(metadata).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

template <class Metadata>
Metadata from_json_text(std::string_view text) {
  try {
    nlohmann::json json = parse(text);
    if constexpr (std::is_same_v<Metadata, CounterMeasurement>) restore_not_numbers(json);
    return json.get<Metadata>();
  } catch (const nlohmann::json::exception& error) {
    throw TraceError(std::string("malformed metadata: ") + error.what());
  }
}

#define GPROF_METADATA(Type, ...)                                    \
  NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Type, __VA_ARGS__) \
  template std::string to_json_text(const Type&);                    \
  template Type from_json_text<Type>(std::string_view);

GPROF_METADATA(RunInfo, tool_version, command, folder, host, mode, rank, ranks, start,
               program_stamp)
GPROF_METADATA(RunEnd, end, exit_code, signal)
GPROF_METADATA(ProcessInfo, pid, parent_pid, host, name, rank, start, untimed)
GPROF_METADATA(ProcessEnd, end)
GPROF_METADATA(DeviceInfo, ordinal, uuid, name, driver_version, cupti_version, compute_major,
               compute_minor, sm_count, warp_size, max_threads_per_block, max_threads_per_sm,
               max_blocks_per_sm, registers_per_sm, registers_per_block, shared_bytes_per_sm,
               shared_bytes_per_block, shared_bytes_per_block_opt_in,
               reserved_shared_bytes_per_block, l2_bytes, clock_khz, memory_clock_khz,
               memory_bus_bits, memory_bytes)
GPROF_METADATA(ContextInfo, id, device, default_stream)
GPROF_METADATA(ThreadName, thread, name)
GPROF_METADATA(CaptureSwitch, time, on)
GPROF_METADATA(LaunchKey, kernel, device, grid, block, dynamic_shared_bytes)
GPROF_METADATA(CounterMeasurement, key, correlation, method, counters, metrics)
GPROF_METADATA(SourceMeasurement, key, correlation, method, id, instruction_records, module,
               launches, block_records)
GPROF_METADATA(StallMeasurement, key, correlation, id, stall_records, module, dropped_samples)
GPROF_METADATA(Disassembly, module, function, offsets, instructions)
GPROF_METADATA(Skip, key, what, code, reason)
GPROF_METADATA(SourceFile, path, text, problem)
GPROF_METADATA(Loss, records, reason)
GPROF_METADATA(Notice, code, message)
GPROF_METADATA(PackIndex, chunks)

}  // namespace gprof::format
