#include "analyzer/stats/stall_advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

using format::InstructionKind;

constexpr double kBusyArithmetic = 0.75;

std::uint64_t samples_for(const Trace& trace, const StallProfile& profile,
                          std::string_view reason) {
  const auto found = std::ranges::find_if(
      profile.reasons, [&](const StallShare& each) { return trace.texts[each.reason] == reason; });
  return found == profile.reasons.end() ? 0 : found->samples;
}

// Whether most samples with that reason are at such an instruction, or at the branch that tests it.
bool is_mostly_at(const StallSample& sample, Index reason, InstructionKind kind) {
  constexpr std::uint32_t kFarthestTest = 4 * 16;  // bytes of code
  std::set<std::pair<Index, std::uint32_t>> places;
  for (const format::StallRecord& each : sample.stalls) {
    if (each.traits.kind == kind) places.emplace(each.function, each.offset);
  }
  double balance = 0;
  for (const format::StallRecord& each : sample.stalls) {
    if (each.reason != reason) continue;
    const auto near =
        places.lower_bound({each.function, each.offset - std::min(each.offset, kFarthestTest)});
    const bool is_there = near != places.end() && *near <= std::pair(each.function, each.offset);
    balance += (is_there ? 1 : -1) * static_cast<double>(each.samples);
  }
  return balance > 0;
}

}  // namespace

std::string advise_on_stall(const Trace& trace, const ShapeStats& shape, Index reason) {
  const StallProfile& profile = *shape.stalls;
  const std::string& name = trace.texts[reason];
  for (const GpuUnit unit : {GpuUnit::kTensor, GpuUnit::kFp64}) {
    const std::optional<double> busy = shape.verdict.busy_share(unit);
    if (busy >= kBusyArithmetic && (unit == GpuUnit::kTensor || name != "math_pipe_throttle")) {
      return fmt::format("With the {} {} busy, these waits cost little.",
                         unit == GpuUnit::kTensor ? "tensor cores" : "FP64 unit",
                         format_share(*busy));
    }
  }
  const StallSample& sample = trace.stall_samples[profile.sample];
  if (name != "mio_throttle" && is_mostly_at(sample, reason, InstructionKind::kMbarrier)) {
    return "These waits are at an mbarrier, for an asynchronous copy or for other warps. Start "
           "each "
           "copy earlier, as with more stages in the pipeline.";
  }
  const bool has_group_products =
      samples_for(trace, profile, "gmma") + samples_for(trace, profile, "warpgroup_arrive") > 0;
  if (name == "barrier" && has_group_products) {
    return "With wgmma, warps wait like this for their turn at the tensor cores, or for their "
           "results. Keep more products in flight before each wgmma.wait_group, or use larger "
           "tiles.";
  }
  // A wait costs nothing while there is mostly a spare warp to run; a full queue always does.
  if (samples_for(trace, profile, "not_selected") > samples_for(trace, profile, "selected") &&
      !name.ends_with("_throttle")) {
    return "Other warps are mostly ready to run, so these waits may cost little: try fewer "
           "instructions.";
  }
  return std::string(explain_stall(name).advice);
}

}  // namespace gprof::analyzer
