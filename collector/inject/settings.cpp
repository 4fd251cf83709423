#include "collector/inject/settings.h"

#include <nlohmann/json.hpp>

namespace gprof::inject {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MetricRequest, name, formula)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Settings, run, cupti, measure, sample_stalls, code_folder,
                                   budget_ns, allow_replay, measure_graphs, measure_printing,
                                   embed_source, show_progress, kernels, skip_kernels, metrics,
                                   not_before, duration_ns, wait_for_profiler_start, nvtx_capture,
                                   sanitizer, traced_durations)

std::uint64_t duration_key(const std::string& kernel, const format::Dim3& grid,
                           const format::Dim3& block) {
  return std::hash<std::string>{}(kernel + nlohmann::json({grid, block}).dump());
}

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
