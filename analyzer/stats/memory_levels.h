// What a launch moved at each level of memory, and the roofs that those levels put on its FLOP/s.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "analyzer/stats/arithmetic.h"

namespace gprof::analyzer {

struct MemoryTraffic {
  std::optional<double> l1_bytes;      // the sectors that loads and stores asked L1 for
  std::optional<double> l1_hit_rate;   // with textures'; nothing if no sector was asked for
  std::optional<double> shared_bytes;  // 128 for each wavefront, however many lanes it served
  std::optional<double> texture_bytes;
  std::optional<double> constant_requests;
  std::optional<double> tma_read_bytes;
  std::optional<double> l2_read_bytes;  // these three are what the SMs asked of L2
  std::optional<double> l2_write_bytes;
  std::optional<double> l2_atomic_bytes;
  std::optional<double> l2_hit_rate;
  std::optional<double> dram_read_bytes;
  std::optional<double> dram_write_bytes;
};

MemoryTraffic memory_traffic(const ShapeStats& shape);

struct LevelRoof {
  GpuUnit level = GpuUnit::kDram;
  std::optional<double> bytes;
  std::optional<double> peak_bandwidth;  // in bytes a second
  std::optional<double> intensity;       // FLOPs a byte; nothing if no byte moved
  std::optional<double> roof;            // the FLOP/s that the peak allows at that intensity
};

// DRAM, L2 and L1.
using Roofline = std::array<LevelRoof, 3>;

Roofline roofline_of(const Trace& trace, const ShapeStats& shape, const Arithmetic& arithmetic);

}  // namespace gprof::analyzer
