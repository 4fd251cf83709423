#include "analyzer/present/step_wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <vector>

#include "analyzer/stats/host/idle_wording.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {

bool leads_with_steps(const Analysis& analysis) {
  return analysis.steps.is_most_of_run && !analysis.steps.loops.empty();
}

std::string describe_steps(const Analysis& analysis) {
  const Steps& steps = analysis.steps;
  return fmt::format(
      "A step takes {}, with {} busy {} of the time ({}).", format_duration(steps.median),
      analysis.times.used_gpus > 1 && steps.loops.size() > 1 ? "the GPUs" : "the GPU",
      format_share(steps.busy_share), counted(steps.count, "steady step"));
}

// Over the GPUs that have steps. Nothing unless each has that figure.
static std::optional<double> sum_over_steps_gpus(const Analysis& analysis,
                                                 std::optional<double> GpuCondition::*figure,
                                                 bool as_mean) {
  std::set<Index> gpus;
  for (const Loop& loop : analysis.steps.loops) gpus.insert(loop.gpu);
  if (gpus.empty() || analysis.steps.count == 0) return std::nullopt;
  double sum = 0;
  for (const Index gpu : gpus) {
    const std::optional<double>& own = analysis.times.gpus[gpu].condition.*figure;
    if (!own) return std::nullopt;
    sum += *own;
  }
  return as_mean ? sum / static_cast<double>(gpus.size()) : sum;
}

std::optional<double> joules_a_step(const Analysis& analysis) {
  const Steps& steps = analysis.steps;
  const auto watts = sum_over_steps_gpus(analysis, &GpuCondition::watts, /*as_mean=*/false);
  if (!watts) return std::nullopt;
  return *watts * static_cast<double>(steps.own) / static_cast<double>(steps.count) / 1e9;
}

std::optional<double> tensor_share_of_steps(const Analysis& analysis) {
  return sum_over_steps_gpus(analysis, &GpuCondition::tensor_share, /*as_mean=*/true);
}

std::string tensor_remark(const Analysis& analysis) {
  const std::optional<double> share = tensor_share_of_steps(analysis);
  return share ? fmt::format("The tensor cores work for {} of a step.", format_share(*share)) : "";
}

std::string energy_remark(const Analysis& analysis) {
  const std::optional<double> joules = joules_a_step(analysis);
  if (!joules) return {};
  const bool is_small = *joules < 1;
  const double amount = is_small ? *joules * 1e3 : *joules;
  return fmt::format("A step takes {:.{}f} {} of the {} energy, idle time included.", amount,
                     amount < 10    ? 2
                     : amount < 100 ? 1
                                    : 0,
                     is_small ? "mJ" : "J", analysis.times.used_gpus > 1 ? "GPUs'" : "GPU's");
}

std::string set_apart_remark(const Trace& trace, const Analysis& analysis) {
  const Steps& steps = analysis.steps;
  std::vector<std::string> parts;
  if (leads_with_steps(analysis) && steps.start_up > 0 && trace.has_start_up() && !trace.chosen)
    parts.push_back(format_duration(steps.start_up) + " of start-up");
  if (leads_with_steps(analysis) && steps.warm_up_count > 0) {
    parts.push_back(fmt::format("{} in {}", format_duration(steps.warm_up),
                                counted(steps.warm_up_count, "warm-up step")));
  }
  if (steps.autotuning > 0)
    parts.push_back(format_duration(steps.autotuning) + " of an autotuner's trials");
  return parts.empty() ? "" : fmt::format("Set apart: {}.", list_all(parts));
}

std::string slow_steps_remark(const Trace& trace, const Analysis& analysis) {
  constexpr std::size_t kCausesNamed = 3;
  const Steps& steps = analysis.steps;
  if (!leads_with_steps(analysis) || steps.slow.empty()) return {};
  std::vector<std::string> causes;
  for (const SlowStep& step : steps.slow) {
    std::string cause = describe_slowness(trace, step);
    if (std::ranges::count(causes, cause) == 0) causes.push_back(std::move(cause));
  }
  const SlowStep& worst = steps.slow.front();
  const std::uint64_t count = std::max<std::uint64_t>(steps.slow_count, steps.slow.size());
  if (count == 1) {
    return fmt::format("Step {} is slow, at {}: {}.", worst.number, format_duration(worst.own),
                       causes.front());
  }
  const bool has_more = causes.size() > kCausesNamed;
  causes.resize(std::min(causes.size(), kCausesNamed));
  return fmt::format("{} steps are slow, up to {}: {}{}.", format_count(count),
                     format_duration(worst.own), fmt::join(causes, "; "),
                     has_more ? "; and more" : "");
}

std::string describe_slowness(const Trace& trace, const SlowStep& step) {
  std::string text = step.cause             ? cause_in_words(*step.cause)
                     : step.kernel == kNone ? "more GPU work"
                                            : "more time in " + trace.kernels[step.kernel].label;
  if (step.host) text += " at " + place_in_words(*step.host);
  return text;
}

}  // namespace gprof::analyzer
