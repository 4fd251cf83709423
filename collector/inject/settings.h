// What gprof-collect tells the collector, through one environment variable.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collector/format/records.h"

namespace gprof::inject {

inline constexpr const char* kSettingsVariable = "GPROF_CUDA_SETTINGS";

struct MetricRequest {
  std::string name;  // as the user wrote it
  std::string formula;
};

struct Settings {
  std::string trace;  // absolute: the program may change folder
  std::uint64_t run = 0;
  std::string cupti;
  std::string sanitizer;  // its library, in --mode addresses

  bool measure = true;
  bool sample_stalls = false;  // in place of all other measuring
  std::uint64_t budget_ns = 0;
  bool allow_replay = true;
  bool measure_graphs = false;
  bool measure_printing = false;
  bool embed_source = true;
  std::string code_folder;  // among the trace's parts; empty if machine code is not kept
  bool show_progress = false;
  std::string kernels;  // POSIX extended regular expressions; empty for none
  std::string skip_kernels;
  std::vector<MetricRequest> metrics;
  // Nanoseconds by duration_key(), of the longest kernels of the run that this one joins.
  std::map<std::uint64_t, std::uint64_t> traced_durations;

  std::uint64_t not_before = 0;   // nanoseconds since the epoch
  std::uint64_t duration_ns = 0;  // 0 for no limit
  bool wait_for_profiler_start = false;
  std::string nvtx_capture;  // RANGE or RANGE@DOMAIN
};

std::uint64_t duration_key(const std::string& kernel, const format::Dim3& grid,
                           const format::Dim3& block);

std::string encode_settings(const Settings& settings);

// Nothing if the text is not from encode_settings.
std::optional<Settings> decode_settings(const std::string& text);

}  // namespace gprof::inject
