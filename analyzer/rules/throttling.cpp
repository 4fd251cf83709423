// throttling: heat or the power supply holds the GPU's clocks down. An ordinary power cap is a
// note.
#include <fmt/format.h>

#include "analyzer/rules/rules.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

using GpuReading = format::GpuStateRecord;

// Of the busy time. Less is what any GPU does under load.
constexpr double kLeastLossToClocks = 0.02;

// If all its work went at the pace of the SMs' clock.
double loss_to(const HeldDown& held, const Gpu& gpu, const GpuCondition& condition) {
  const double top_mhz = gpu.info.clock_khz / 1e3;
  if (!condition.judged_busy || held.busy == 0 || top_mhz == 0) return 0;
  return (1 - held.sm_clock_mhz / top_mhz) * static_cast<double>(held.busy) /
         static_cast<double>(*condition.judged_busy);
}

void word_throttling(Finding& finding, std::uint32_t reasons, const GpuCondition& condition) {
  const bool is_hot =
      (reasons & (GpuReading::kSoftwareThermal | GpuReading::kHardwareThermal)) != 0;
  const bool is_braked = (reasons & GpuReading::kPowerBrake) != 0;
  finding.severity = Severity::kWarning;
  finding.title = is_hot      ? "the GPU is throttled by heat"
                  : is_braked ? "the GPU is throttled by its power supply"
                              : "the GPU's hardware has slowed its clocks";
  if (is_hot && condition.celsius)
    finding.message += fmt::format(" It reached {} C.", *condition.celsius);
  finding.advice = fmt::format(
      "No change to the code ends that. Have its {} checked, or use another GPU; nvidia-smi -q -d "
      "PERFORMANCE,TEMPERATURE shows the same.",
      is_hot      ? "cooling"
      : is_braked ? "power supply and cables"
                  : "cooling and power supply");
}

std::optional<Finding> find_throttling(const RunFacts& run) {
  std::optional<Finding> worst;
  for (Index position = 0; position < run.trace.gpus.size(); ++position) {
    const Gpu& gpu = run.trace.gpus[position];
    const GpuUse& use = run.times.gpus[position];
    const GpuCondition& condition = use.condition;
    const bool is_throttled = loss_to(condition.throttled, gpu, condition) >= kLeastLossToClocks;
    const HeldDown& held = is_throttled ? condition.throttled : condition.power_capped;
    const double loss = loss_to(held, gpu, condition);
    if (loss < kLeastLossToClocks) continue;
    Finding finding{
        .title = "the GPU runs at its power limit",
        .message = fmt::format(
            "For {} of the time that it worked, the SMs of {} ran at {:.0f} MHz, of at most {}.",
            format_share(static_cast<double>(held.busy) /
                         static_cast<double>(*condition.judged_busy)),
            gpu.label, held.sm_clock_mhz, gpu.info.clock_khz / 1000),
        .advice =
            "That is usual for dense work: the clock drops so that the power stays within the "
            "limit. nvidia-smi -q -d POWER shows whether it is set below the card's highest.",
        .process = use.process,
        .time_at_stake = rounded_time(loss * static_cast<double>(*condition.judged_busy))};
    if (is_throttled) word_throttling(finding, held.reasons, condition);
    if (!worst || std::tie(finding.severity, finding.time_at_stake) >
                      std::tie(worst->severity, worst->time_at_stake)) {
      worst = std::move(finding);
    }
  }
  return worst;
}

}  // namespace

extern const Rule kThrottlingRule = {.id = "throttling", .judge_run = find_throttling};

}  // namespace gprof::analyzer
