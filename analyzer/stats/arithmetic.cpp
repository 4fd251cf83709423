#include "analyzer/stats/arithmetic.h"

#include <algorithm>

#include "analyzer/stats/judged_time.h"
#include "analyzer/stats/not_measured.h"
#include "collector/format/further_counters.h"
#include "collector/format/likeness.h"
#include "collector/format/operation.h"

namespace gprof::analyzer {
namespace {

using format::OperationKind;

// Fused multiply-adds that an SM finishes in a cycle, without its tensor cores. 0 is unknown.
struct SmRates {
  std::uint32_t capability;
  double fp16;
  double fp32;
  double fp64;
};

constexpr auto kSmRates = std::to_array<SmRates>({
    {75, 128, 64, 2},
    {80, 256, 64, 32},
    {86, 128, 128, 2},
    {87, 0, 128, 2},
    {89, 128, 128, 2},
    {90, 256, 128, 64},
    {100, 0, 128, 64},
    {103, 0, 128, 0},
    {110, 0, 128, 0},
    {120, 0, 128, 2},
    {121, 0, 128, 2},
});

struct PrecisionFacts {
  std::string_view name;
  std::string_view words;
  OperationKind kind = OperationKind::kTensor;
  double SmRates::*rate = nullptr;
  const char* counter = nullptr;
};

constexpr auto kPrecisions = std::to_array<PrecisionFacts>({
    {"fp64", "FP64", OperationKind::kFp64, &SmRates::fp64},
    {"fp32", "FP32", OperationKind::kFp32, &SmRates::fp32},
    {"fp16", "FP16", OperationKind::kFp16, &SmRates::fp16},
    {.name = "tensor_fp64", .words = "tensor FP64", .counter = format::kCounterTensorFp64},
    {.name = "tensor_tf32", .words = "tensor TF32", .counter = format::kCounterTensorTf32},
    {.name = "tensor_fp16", .words = "tensor FP16", .counter = format::kCounterTensorFp16},
    {.name = "tensor_bf16", .words = "tensor BF16", .counter = format::kCounterTensorBf16},
    {.name = "tensor_fp8", .words = "tensor FP8", .counter = format::kCounterTensorFp8},
});

// By OperationKind, after kUnknown.
constexpr auto kInstructionKinds = std::to_array<InstructionShare>({
    {"fp16", "FP16"},
    {"fp32", "FP32"},
    {"fp64", "FP64"},
    {"tensor", "tensor cores"},
    {"sfu", "SFU and conversions"},
    {"integer", "integer"},
    {"memory", "memory"},
    {"control", "control"},
    {"other", "other"},
});

struct OperationTotals {
  struct OfKind {
    std::uint64_t executed = 0;
    double flops = 0;
  };
  std::array<OfKind, kInstructionKinds.size()> kinds;
  double predicated_off = 0;

  OfKind& of(OperationKind kind) { return kinds[static_cast<std::size_t>(kind) - 1]; }
};

std::optional<OperationTotals> operation_totals(const SourceSample* sample) {
  if (sample == nullptr) return std::nullopt;
  OperationTotals totals;
  for (const format::InstructionRecord& record : sample->instructions) {
    const format::Operation operation = format::operation_of(record);
    if (operation.kind == OperationKind::kUnknown) return std::nullopt;
    const std::uint64_t off = std::min(record.predicated_off, record.thread_executed);
    add_capped(totals.of(operation.kind).executed, record.executed);
    totals.of(operation.kind).flops +=
        static_cast<double>(record.thread_executed - off) * operation.flops;
    totals.predicated_off += static_cast<double>(off);
  }
  return totals;
}

std::optional<double> peak_of(const format::DeviceInfo& device, double SmRates::*rate) {
  const auto* rates = std::ranges::find(kSmRates, device.compute_major * 10 + device.compute_minor,
                                        &SmRates::capability);
  if (rates == kSmRates.end()) return std::nullopt;
  const double peak = 2 * rates->*rate * device.sm_count * device.clock_khz * 1e3;
  return peak > 0 ? std::optional(peak) : std::nullopt;
}

// The rate at which this kernel's products would keep the tensor cores busy all the time. No table
// could say that, as it depends on the card, the instruction, the accumulator and sparsity.
std::optional<double> tensor_peak(const Counters& counters, double flops) {
  const double seconds =
      counters.tensor_busy.value_or(0) * 1e-9 * static_cast<double>(counters.duration.value_or(0));
  return seconds > 0 ? std::optional(flops / seconds) : std::nullopt;
}

// Null unless they were read on the launch that the source counts are of.
const Counters* tensor_counters(const ShapeStats& shape, const SourceSample* sample) {
  const bool has_them = shape.counters && shape.counters->further(format::kCounterTensorFp16) &&
                        (sample == nullptr || sample->launch.duration == shape.counters->traced);
  return has_them ? &*shape.counters : nullptr;
}

// The median is steadier than one launch's time, but may be of launches that do other work.
std::optional<Time> time_of(const ShapeStats& shape, const SourceSample& sample) {
  const std::optional<Time> median = basis_of(shape).work_median;
  const std::optional<format::Replay>& replay = sample.launch.replay;
  const bool is_alike =
      median && (!replay || format::speaks_for(*replay, *median, shape.configs.size() > 1));
  return is_alike ? median : sample.launch.duration;
}

}  // namespace

Arithmetic arithmetic_of(const Trace& trace, const ShapeStats& shape) {
  const format::DeviceInfo& device = trace.gpus[trace.configs[shape.configs.front()].gpu].info;
  const SourceSample* sample = main_source_sample(trace, shape);
  std::optional<OperationTotals> totals = operation_totals(sample);
  const Counters* counters = tensor_counters(shape, sample);
  Arithmetic arithmetic;
  double on_tensor_cores = 0;
  for (const PrecisionFacts& facts : kPrecisions) {
    PrecisionUse& use = arithmetic.precisions.emplace_back(PrecisionUse{facts.name, facts.words});
    if (facts.counter == nullptr) {
      if (totals) use.flops = totals->of(facts.kind).flops;
      use.peak = peak_of(device, facts.rate);
    } else if (totals && totals->of(facts.kind).executed == 0) {
      use.flops = 0;
    } else if (counters != nullptr) {
      use.flops = counters->further(facts.counter).value_or(0);
      on_tensor_cores += *use.flops;
    }
  }
  if (!std::ranges::all_of(arithmetic.precisions, [](auto& use) { return use.flops.has_value(); }))
    return arithmetic;

  arithmetic.flops = 0;
  for (const PrecisionUse& use : arithmetic.precisions) *arithmetic.flops += *use.flops;
  if (const std::optional<Time> time = time_of(shape, *sample); time > 0) {
    arithmetic.flops_per_second = *arithmetic.flops * 1e9 / static_cast<double>(*time);
  }
  const auto most = std::ranges::max_element(arithmetic.precisions, {}, &PrecisionUse::flops);
  if (most->name.starts_with("tensor") && counters != nullptr)
    most->peak = tensor_peak(*counters, on_tensor_cores);
  if (most->flops > 0) arithmetic.main = *most;
  return arithmetic;
}

std::string why_no_flops(const Trace& trace, const ShapeStats& shape) {
  if (!operation_totals(main_source_sample(trace, shape))) return why_no_operations(trace, shape);
  if (tensor_counters(shape, nullptr) != nullptr)
    return "the tensor cores were counted on another launch than the instructions";
  return "the tensor cores' operations were not counted: " + why_no_further_counters(trace, shape);
}

std::optional<InstructionMix> instruction_mix(const Trace& trace, const ShapeStats& shape) {
  const std::optional<OperationTotals> totals = operation_totals(main_source_sample(trace, shape));
  if (!totals) return std::nullopt;
  InstructionMix mix{.kinds = {kInstructionKinds.begin(), kInstructionKinds.end()}};
  for (std::size_t kind = 0; kind < mix.kinds.size(); ++kind) {
    mix.kinds[kind].executed = totals->kinds[kind].executed;
    add_capped(mix.executed, mix.kinds[kind].executed);
  }
  if (mix.executed == 0) return std::nullopt;
  mix.predicated_off_lanes = totals->predicated_off / static_cast<double>(mix.executed);
  return mix;
}

}  // namespace gprof::analyzer
