#include "analyzer/stats/memory_levels.h"

#include <algorithm>
#include <initializer_list>

#include "collector/format/further_counters.h"

namespace gprof::analyzer {
namespace {

std::optional<double> sum_of_known(std::initializer_list<std::optional<double>> parts) {
  double sum = 0;
  for (const std::optional<double>& part : parts) {
    if (!part) return std::nullopt;
    sum += *part;
  }
  return sum;
}

std::optional<double> l2_peak_bandwidth(const format::DeviceInfo& device, const ShapeStats& shape) {
  const std::optional<double> cycles =
      shape.counters ? shape.counters->further(format::kCounterL2Cycles) : std::nullopt;
  if (!(cycles > 0)) return std::nullopt;
  const std::uint32_t capability = device.compute_major * 10 + device.compute_minor;
  return *cycles * (capability == 75 || capability == 86 || capability == 87 ? 32 : 64);
}

std::optional<double> l1_peak_bandwidth(const format::DeviceInfo& device) {
  const double bytes_a_cycle = device.compute_major == 7 && device.compute_minor == 5 ? 64 : 128;
  const double peak = bytes_a_cycle * device.sm_count * device.clock_khz * 1e3;
  return peak > 0 ? std::optional(peak) : std::nullopt;
}

}  // namespace

MemoryTraffic memory_traffic(const ShapeStats& shape) {
  if (!shape.counters) return {};
  const Counters& counters = *shape.counters;
  const auto in_bytes = [&](const char* name, double each = 32) {
    const std::optional<double> count = counters.further(name);
    return count ? std::optional(*count * each) : std::nullopt;
  };
  MemoryTraffic traffic{.l1_bytes = in_bytes(format::kCounterL1Sectors),
                        .shared_bytes = in_bytes(format::kCounterSharedWavefronts, 128),
                        .texture_bytes = in_bytes(format::kCounterTextureSectors),
                        .constant_requests = counters.further(format::kCounterConstantRequests),
                        .tma_read_bytes = in_bytes(format::kCounterTmaSectors),
                        .l2_read_bytes = in_bytes(format::kCounterL2ReadSectors),
                        .l2_write_bytes = in_bytes(format::kCounterL2WriteSectors),
                        .l2_atomic_bytes = in_bytes(format::kCounterAtomicSectors),
                        .l2_hit_rate = counters.further(format::kCounterL2HitRate),
                        .dram_read_bytes = counters.dram_read_bytes,
                        .dram_write_bytes = counters.dram_write_bytes};
  // Chips before Hopper have no TMA, and no counter for it.
  if (traffic.l2_read_bytes && !traffic.tma_read_bytes) traffic.tma_read_bytes = 0;
  // The counter has shuffles too, and one wavefront for each warp that starts.
  if (traffic.shared_bytes && shape.source && shape.source->is_whole(Access::kShared)) {
    traffic.shared_bytes = 128 * static_cast<double>(shape.source->traffic(Access::kShared).actual);
  }
  const std::optional<double> asked = sum_of_known({traffic.l1_bytes, traffic.texture_bytes});
  if (const std::optional<double> hits = in_bytes(format::kCounterL1Hits); hits && asked > 0) {
    traffic.l1_hit_rate = std::min(1.0, *hits / *asked);
  }
  return traffic;
}

Roofline roofline_of(const Trace& trace, const ShapeStats& shape, const Arithmetic& arithmetic) {
  const format::DeviceInfo& device = trace.gpus[trace.configs[shape.configs.front()].gpu].info;
  const MemoryTraffic traffic = memory_traffic(shape);
  Roofline levels = {{
      {GpuUnit::kDram, sum_of_known({traffic.dram_read_bytes, traffic.dram_write_bytes}),
       peak_bandwidth(device)},
      {GpuUnit::kL2,
       sum_of_known({traffic.l2_read_bytes, traffic.l2_write_bytes, traffic.l2_atomic_bytes}),
       l2_peak_bandwidth(device, shape)},
      {GpuUnit::kL1, sum_of_known({traffic.l1_bytes, traffic.shared_bytes, traffic.texture_bytes}),
       l1_peak_bandwidth(device)},
  }};
  // Bytes of one launch must not be set against the operations of another.
  if (!arithmetic.flops || !shape.counters ||
      main_source_sample(trace, shape)->launch.duration != shape.counters->traced) {
    return levels;
  }
  for (LevelRoof& each : levels) {
    if (each.bytes > 0) each.intensity = *arithmetic.flops / *each.bytes;
    if (each.intensity && each.peak_bandwidth) each.roof = *each.intensity * *each.peak_bandwidth;
  }
  return levels;
}

}  // namespace gprof::analyzer
