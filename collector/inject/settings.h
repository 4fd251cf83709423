// What gprof-collect tells the collector, through one environment variable.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "collector/inject/alarm.h"
#include "collector/store/store.h"

namespace gprof::inject {

inline constexpr const char* kSettingsVariable = "GPROF_CUDA_SETTINGS";

struct Settings {
  std::string trace;  // absolute: the program may change folder
  std::uint64_t run = 0;
  std::string rank_folder;  // below TRACE.parts, for the parts of a job's rank; else empty
  AlarmAddress alarm;
  std::string cupti;
  std::uint64_t raw_clock_origin = 0;  // as in host.h
  bool traces_unified_memory = true;
  bool times_whole_graphs = false;   // in place of their nodes
  bool times_all_nodes = false;      // in every launch
  bool reads_live_counters = false;  // in bursts, which gprof-collect takes
  bool takes_stacks = true;          // and gprof-collect samples

  store::Address store;   // without one, nothing is captured
  int store_sharers = 1;  // how many launchers on this host have a store
  std::uint64_t budget_ns = 0;
  bool wait_behind_printing = false;
  std::string kernels;  // POSIX extended regular expressions; empty for none
  std::string skip_kernels;
  std::string kept_kernels;  // their launches are captured whole, outside the budget

  std::uint64_t not_before = 0;   // nanoseconds since the epoch
  std::uint64_t duration_ns = 0;  // 0 for no limit
  bool wait_for_profiler_start = false;
  std::string nvtx_capture;  // RANGE or RANGE@DOMAIN

  std::uint64_t window_period_ns = 0;  // 0 but under --mode watch
  std::uint64_t window_ns = 0;
  std::uint64_t run_start = 0;
  std::string window_request;  // below TRACE.parts, the file that gprof-collect --now makes

  [[nodiscard]] bool watches() const { return window_period_ns != 0; }
  // Windows are samples already, and live counters need each kernel's true place.
  [[nodiscard]] bool samples_graphs() const {
    return !times_all_nodes && !watches() && !reads_live_counters;
  }
};

std::string encode_settings(const Settings& settings);

// Nothing if the text is not from encode_settings.
std::optional<Settings> decode_settings(const std::string& text);

}  // namespace gprof::inject
