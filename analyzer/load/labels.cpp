#include "analyzer/load/labels.h"

#include <fmt/format.h>

#include <set>

#include "analyzer/load/parts/part.h"
#include "analyzer/model/operator_ranges.h"
#include "analyzer/text/kernel_names.h"
#include "analyzer/text/safe_text.h"

namespace gprof::analyzer {

void add_labels(Trace& trace) {
  std::set<std::string> hosts;
  for (const Process& process : trace.processes) hosts.insert(process.info.host);
  const auto on_host = [&](const std::string& host) {
    return hosts.size() > 1 && !host.empty() ? " on " + safe_text(host) : "";
  };

  for (Process& process : trace.processes) {
    const format::ProcessInfo& info = process.info;
    process.label = info.rank >= 0 ? fmt::format("rank {}: ", info.rank) : "";
    process.label += info.name.empty() ? "process" : safe_text(info.name);
    if (info.pid != 0) process.label += fmt::format(" (pid {}{})", info.pid, on_host(info.host));
  }

  // Each rank may call its own GPU 0.
  std::set<std::uint32_t> ordinals;
  for (const Gpu& gpu : trace.gpus) ordinals.insert(gpu.info.ordinal);
  const bool by_ordinal = ordinals.size() == trace.gpus.size() && !ordinals.contains(kLostId);
  for (std::size_t position = 0; position < trace.gpus.size(); ++position) {
    Gpu& gpu = trace.gpus[position];
    gpu.label = fmt::format("GPU {} ({}){}", by_ordinal ? gpu.info.ordinal : position,
                            gpu.info.name.empty() ? "unknown model" : safe_text(gpu.info.name),
                            on_host(gpu.host));
  }

  std::vector<std::string> labels = kernel_labels(trace.kernels);
  for (std::size_t kernel = 0; kernel < labels.size(); ++kernel) {
    trace.kernels[kernel].label = std::move(labels[kernel]);
  }
  add_operator_names(trace);
}

}  // namespace gprof::analyzer
