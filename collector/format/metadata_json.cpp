#include "collector/format/metadata_json.h"

#include <limits>
#include <nlohmann/json.hpp>
#include <type_traits>

#include "collector/format/error.h"
#include "collector/format/host_records.h"
#include "collector/format/metadata.h"
#include "collector/format/window_records.h"

namespace gprof::format {
namespace {

constexpr int kMaxDepth = 16;
constexpr std::size_t kMostValues = 1 << 21;

// Not by the parser's callback, with which a list of objects takes quadratic time.
void check_size(std::string_view text) {
  int depth = 0;
  std::size_t values = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') {
      quoted = !quoted;
    } else if (quoted) {
      if (letter == '\\') ++at;
    } else if (letter == ']' || letter == '}') {
      --depth;
    } else if (letter == '[' || letter == '{' || letter == ',') {
      if (letter != ',' && ++depth > kMaxDepth) throw TraceError("metadata is nested too deeply");
      if (++values > kMostValues) throw TraceError("metadata has over 2,097,152 values");
    }
  }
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

// The library would cast a real number to a field's integer type, whatever its size. As null it is
// refused, unless its key is one that we ignore.
void forbid_reals(nlohmann::json& value) {
  if (value.is_number_float()) value = nullptr;
  if (!value.is_structured()) return;
  for (auto inner = value.begin(); inner != value.end(); ++inner) {
    const bool holds_reals =
        value.is_object() && (inner.key() == "counters" || inner.key() == "metrics");
    if (!holds_reals) forbid_reals(*inner);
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
    check_size(text);
    nlohmann::json json = nlohmann::json::parse(text);
    forbid_reals(json);
    if constexpr (std::is_same_v<Metadata, CounterMeasurement>) restore_not_numbers(json);
    return json.get<Metadata>();
  } catch (const nlohmann::json::parse_error&) {
    // Its own message quotes the last token, however long.
    throw TraceError("malformed metadata: it is not JSON");
  } catch (const nlohmann::json::exception&) {
    throw TraceError("malformed metadata: a value has the wrong type or size");
  }
}

#define GPROF_METADATA(Type, ...)                                    \
  NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Type, __VA_ARGS__) \
  template std::string to_json_text(const Type&);                    \
  template Type from_json_text<Type>(std::string_view);

GPROF_METADATA(RunInfo, tool_version, command, folder, host, mode, rank, ranks, start,
               program_stamp, choices, node, daemon)
GPROF_METADATA(RunEnd, end, exit_code, signal, lost)
GPROF_METADATA(ProcessInfo, pid, parent_pid, host, name, rank, start, untimed, watched)
GPROF_METADATA(ProcessEnd, end, polled)
GPROF_METADATA(DeviceInfo, ordinal, uuid, name, driver_version, cupti_version, compute_major,
               compute_minor, sm_count, warp_size, max_threads_per_block, max_threads_per_sm,
               max_blocks_per_sm, registers_per_sm, registers_per_block, shared_bytes_per_sm,
               shared_bytes_per_block, shared_bytes_per_block_opt_in,
               reserved_shared_bytes_per_block, l2_bytes, clock_khz, memory_clock_khz,
               memory_bus_bits, memory_bytes, pcie_generation, pcie_lanes, integrated, under_mps)
GPROF_METADATA(ContextInfo, id, device, default_stream)
GPROF_METADATA(ThreadName, thread, name)
GPROF_METADATA(CaptureSwitch, time, on)
GPROF_METADATA(LaunchKey, kernel, device, grid, block, dynamic_shared_bytes, code, arguments)
GPROF_METADATA(ReplayInfo, process)
GPROF_METADATA(HostInfo, process, window)
GPROF_METADATA(ReplayTime, nanoseconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Replay, memory, traced_ns, own_ns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(InlinedCall, file, line, inlined_at)
GPROF_METADATA(CounterMeasurement, key, correlation, method, counters, metrics, replay)
GPROF_METADATA(SourceMeasurement, key, correlation, method, id, instruction_records, module,
               launches, block_records, replay, counted_blocks, calls)
GPROF_METADATA(StallMeasurement, key, correlation, id, stall_records, module, dropped_samples,
               replay)
GPROF_METADATA(TracingCost, key, nanoseconds)
GPROF_METADATA(KernelFault, error, context, after, until, kernel)
GPROF_METADATA(Disassembly, module, function, offsets, instructions)
GPROF_METADATA(Skip, key, what, code, reason)
GPROF_METADATA(SourceFile, path, text, problem, excerpt_of)
GPROF_METADATA(Loss, records, reason)
GPROF_METADATA(Notice, code, message)
GPROF_METADATA(PackIndex, chunks)
GPROF_METADATA(GpuAtRest, time)
GPROF_METADATA(WindowInfo, process, number, start, asked)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(WindowCost, name, file, line, launches, gpu_ns,
                                                idle_ns)
GPROF_METADATA(WindowSummary, process, number, start, asked, rank, length_ns, recorded_ns, busy_ns,
               launches, kernel_ns, steps, step_ns, step_launches, steps_ns, steps_busy_ns, kernels,
               lines, sm_clock_mhz, power_mw, memory_bytes, correlation)

}  // namespace gprof::format
