// constant-divergence: a warp's lanes read different words of constant memory, one after the other.
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/rules/pace.h"
#include "analyzer/rules/wasteful_lines.h"
#include "analyzer/text/units.h"
#include "collector/format/further_counters.h"

namespace gprof::analyzer {
namespace {

constexpr double kLeastAddresses = 1.5;
constexpr double kTurnsForWarning = 0.3;  // of the launch's time
constexpr double kTurnsForNote = 0.2;
constexpr double kCyclesForAnAddress = 2;  // in one SM

bool is_indexed_constant(const format::InstructionRecord& instruction) {
  return instruction.traits.kind == format::InstructionKind::kIndexedConstant;
}

// The mean over the kernel's indexed loads. Nothing if it was not counted.
std::optional<double> addresses_in_a_warp(const MeasuredKernel& kernel, double loads) {
  const std::optional<double> requests =
      kernel.counters == nullptr ? std::nullopt
                                 : kernel.counters->further(format::kCounterConstantRequests);
  if (!requests) return std::nullopt;
  // From Hopper on, that count also has each warp's loads of the kernel's arguments.
  constexpr double kArgumentLoads = 4;
  const double others =
      kArgumentLoads * static_cast<double>(kernel.sample.instructions.front().executed);
  return std::clamp((*requests - others) / loads, 1.0, 1.0 * kWarpSize);
}

// How many there was time for, had the kernel done nothing else.
double addresses_in_its_time(const MeasuredKernel& kernel, double loads) {
  const format::DeviceInfo& device =
      kernel.trace.gpus[kernel.trace.configs[kernel.sample.launch.config].gpu].info;
  const auto time = static_cast<double>(kernel.sample.launch.duration.value_or(0));
  return 1e-6 * device.clock_khz * time * device.sm_count / kCyclesForAnAddress / loads;
}

std::vector<Finding> find_constant_divergence(const MeasuredKernel& kernel) {
  const std::map<LineKey, Instructions> lines = by_line(kernel.sample, is_indexed_constant);
  double loads = 0;
  for (const auto& [key, each] : lines) loads += sum_of(each, &format::InstructionRecord::executed);
  if (loads == 0) return {};
  const std::optional<double> addresses = addresses_in_a_warp(kernel, loads);
  const std::optional<double> waiting = kernel.waits.caused_by(is_indexed_constant);
  const std::optional<double> busy = kernel.verdict.busy_share(GpuUnit::kConstant);
  // Without that count, warps must mostly queue for these loads, and for longer than one address
  // takes.
  if (addresses ? *addresses < kLeastAddresses
                : waiting < 0.5 || kernel.waits.share_of({"mio_throttle"}) < 0.25 ||
                      addresses_in_its_time(kernel, loads) < 4) {
    return {};
  }
  const double turns =
      std::max(busy.value_or(0), waiting.value_or(0)) * (addresses ? 1 - 1 / *addresses : 1);

  std::vector<Finding> findings;
  for (const auto& [key, instructions] : lines) {
    const double own = sum_of(instructions, &format::InstructionRecord::executed);
    const double part = waiting > 0.1 && lines.size() > 1
                            ? *kernel.waits.caused_by(is_one_of(instructions)) / *waiting
                            : own / loads;
    const double gain =
        std::min(part * turns, kernel.verdict.headroom({GpuUnit::kDram, GpuUnit::kIssue,
                                                        GpuUnit::kTensor, GpuUnit::kFp64}));
    if (gain < kTurnsForNote) continue;
    const Location location = location_of(*instructions.front());
    findings.push_back(
        {.severity = gain >= kTurnsForWarning ? Severity::kWarning : Severity::kNote,
         .location = location,
         .ratio = addresses,
         .excess_share = part * turns,
         .gain_share = gain,
         .title = addresses ? fmt::format("constant memory, {:.3g} addresses a warp", *addresses)
                            : "warps queue for constant memory",
         .message = fmt::format(
             "{} loads from constant memory {}, at an index that differs between lanes. That "
             "memory "
             "serves a warp one address at a time{}.",
             subject_of(location), counted(capped_count(own), "time"),
             addresses ? fmt::format(", and the kernel's indexed loads have {:.3g}, on average",
                                     *addresses)
                       : fmt::format(", and {} of the warps' time goes to waiting for it",
                                     format_share(*waiting))),
         .advice =
             "Keep the table in global memory, not in __constant__ or the kernel's arguments. "
             "If each thread reads it many times, let the block first copy it from there to "
             "shared memory."});
  }
  return findings;
}

}  // namespace

extern const Rule kConstantDivergenceRule = {.id = "constant-divergence",
                                             .judge_lines = find_constant_divergence};

}  // namespace gprof::analyzer
