#include "collector/inject/settings.h"

#include <nlohmann/json.hpp>

namespace gprof::inject {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Settings, run, rank_folder, alarm.name, alarm.key, cupti,
                                   store.pid, store.descriptors, store.inodes, store_sharers,
                                   budget_ns, wait_behind_printing, kernels, skip_kernels,
                                   kept_kernels, not_before, duration_ns, wait_for_profiler_start,
                                   nvtx_capture, raw_clock_origin, traces_unified_memory,
                                   times_whole_graphs, times_all_nodes, reads_live_counters,
                                   takes_stacks, window_period_ns, window_ns, run_start,
                                   window_request)

// One line of JSON, then the trace's path: that is bytes, which JSON can't hold.
std::string encode_settings(const Settings& settings) {
  return nlohmann::json(settings).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) +
         '\t' + settings.trace;
}

std::optional<Settings> decode_settings(const std::string& text) {
  const std::size_t separator = text.find('\t');
  if (separator == std::string::npos) return std::nullopt;
  try {
    auto settings = nlohmann::json::parse(text.substr(0, separator)).get<Settings>();
    settings.trace = text.substr(separator + 1);
    return settings;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace gprof::inject
