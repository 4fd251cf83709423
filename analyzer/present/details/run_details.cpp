#include "analyzer/present/details/run_details.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analyzer/present/rank_remarks.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kMostOneByOne = 8;
constexpr std::size_t kFirstFew = 3;

void add_process_details(const Trace& trace, std::vector<Detail>& details) {
  std::vector<const Process*> named;
  for (const Process& process : trace.processes) {
    if (trace.coverage.whole_run || process.info.pid != 0) named.push_back(&process);
  }
  const std::size_t listed = named.size() > kMostOneByOne ? kFirstFew : named.size();
  for (const Process* process : std::span(named).first(listed)) {
    details.push_back({"process", process->label + (process->finished ? "" : ", unfinished")});
  }
  if (listed == named.size()) return;
  const auto unfinished =
      std::ranges::count(std::span(named).subspan(listed), false, &Process::finished);
  details.push_back(
      {"", fmt::format("and {} more{}", format_count(named.size() - listed),
                       unfinished > 0 ? ", " + format_count(unfinished) + " unfinished" : "")});
}

// `gpus` are of one model, and positions in Trace::gpus.
std::string describe_gpus(const Trace& trace, const Analysis& analysis,
                          const std::vector<Index>& gpus) {
  const Gpu& first = trace.gpus[gpus.front()];
  std::string text = first.label;
  if (gpus.size() > 1) {
    text = fmt::format("{} GPUs ({})", format_count(gpus.size()),
                       first.info.name.empty() ? "unknown model" : safe_text(first.info.name));
  }
  if (first.info.compute_major > 0) {
    text += fmt::format(", compute capability {}.{}, {} SMs", first.info.compute_major,
                        first.info.compute_minor, first.info.sm_count);
  }

  std::vector<std::optional<double>> shares;
  std::optional<std::uint64_t> peak;
  for (const Index gpu : gpus) {
    const GpuUse& use = analysis.times.gpus[gpu];
    if (use.used) shares.push_back(use.busy_share);
    peak = std::max(peak, use.peak_memory_bytes);
  }
  if (shares.empty()) {
    text += "; no work";
  } else {
    const auto [least, most] = std::ranges::minmax(shares);
    text += "; busy " + format_or(least, format_share);
    if (least && least != most) text += " to " + format_share(*most);
    if (shares.size() < gpus.size()) {
      text += fmt::format(", but {} had no work", format_count(gpus.size() - shares.size()));
    }
  }
  if (gpus.size() == 1) {
    const GpuCondition& condition = analysis.times.gpus[gpus.front()].condition;
    if (condition.sm_clock_mhz) text += fmt::format(" at {:.0f} MHz", *condition.sm_clock_mhz);
    if (condition.watts) text += fmt::format("; {:.0f} W", *condition.watts);
  }
  if (!peak) return text;
  return fmt::format("{}; at most {} allocated{}", text, format_bytes(*peak),
                     gpus.size() > 1 ? " on one" : "");
}

void add_gpu_details(const Trace& trace, const Analysis& analysis, std::vector<Detail>& details) {
  std::vector<std::vector<Index>> groups;
  std::map<std::pair<std::string_view, std::uint32_t>, std::size_t> group_of_model;
  for (Index gpu = 0; gpu < trace.gpus.size(); ++gpu) {
    const format::DeviceInfo& info = trace.gpus[gpu].info;
    std::size_t group = groups.size();
    if (trace.gpus.size() > kMostOneByOne) {
      group = group_of_model.try_emplace({info.name, info.sm_count}, group).first->second;
    }
    groups.resize(std::max(groups.size(), group + 1));
    groups[group].push_back(gpu);
  }
  std::size_t rest = trace.gpus.size();
  for (const auto& group : std::span(groups).first(std::min(groups.size(), kMostOneByOne))) {
    details.push_back({"device", describe_gpus(trace, analysis, group)});
    rest -= group.size();
  }
  if (rest > 0) details.push_back({"", fmt::format("and {} more", format_count(rest))});
}

}  // namespace

std::vector<Detail> run_details(const Trace& trace, const Analysis& analysis) {
  std::vector<Detail> details;
  if (!trace.command().empty()) details.push_back({"command", safe_text(trace.command())});
  if (!trace.launchers.empty()) {
    details.push_back(
        {"mode", safe_text(trace.launchers.front().info.mode) +
                     (trace.joined_launchers.empty() ? "" : ", and a second run for addresses")});
  }
  add_process_details(trace, details);
  add_gpu_details(trace, analysis, details);
  if (std::string clocks = clock_remark(analysis); !clocks.empty())
    details.push_back({"clocks", std::move(clocks)});
  details.push_back({"wall time", trace.has_whole_run() ? format_duration(analysis.times.wall)
                                                        : std::string(kNotMeasured)});
  return details;
}

}  // namespace gprof::analyzer
