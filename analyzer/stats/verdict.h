// What limits a kernel, from how busy each part of the GPU was. docs/metrics.md has the method.
#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

struct ShapeStats;

// Those from kLink on are read in the further passes.
enum class GpuUnit : std::uint8_t {
  kDram,
  kL2,
  kL1,  // with shared memory
  kIssue,
  kTensor,
  kFp64,
  kLink,  // between the SMs and L2
  kAtomic,
  kTexture,
  kConstant,
  kLoadStore,
  kSfu,
  kFma,
  kAlu,
};
inline constexpr auto kGpuUnits = [] {
  std::array<GpuUnit, static_cast<std::size_t>(GpuUnit::kAlu) + 1> units{};
  for (std::size_t i = 0; i < units.size(); ++i) units[i] = static_cast<GpuUnit>(i);
  return units;
}();

enum class Bound : std::uint8_t { kMemory, kCompute, kLatency, kTooLittleWork };

std::string_view name_of(GpuUnit unit);        // "dram", "l2", ...
std::string_view name_of(Bound bound);         // "memory", "too-little-work", ...
std::string_view unit_in_words(GpuUnit unit);  // "DRAM", "tensor cores", ...

// A launch this short is mostly the cost of starting and ending it.
inline constexpr Time kBriefLaunch = 5'000;

// How much of the GPU a launch can occupy.
struct GridFill {
  double blocks = 0;
  double threads = 0;     // in all
  double sm_share = 0;    // of the SMs, that get a block
  double warp_share = 0;  // of the warps that the GPU can hold; above 1 if they take turns

  // Too few to fill the GPU, whatever each of them does.
  [[nodiscard]] bool is_small() const;
};

// Nothing if the launch or the GPU is not described.
std::optional<GridFill> grid_fill(const format::DeviceInfo& device, const Shape& shape);

// In bytes a second.
std::optional<double> peak_bandwidth(const format::DeviceInfo& device);

struct Verdict {
  std::optional<Bound> bound;                                // nothing: not measured
  std::array<std::optional<double>, kGpuUnits.size()> busy;  // by GpuUnit, as a share of its peak
  std::optional<GpuUnit> busiest;
  // For kMemory and kCompute: the busiest, or one nearly as busy whose work is harder to avoid.
  std::optional<GpuUnit> limit;
  std::optional<double> shared_part;  // of L1's work, that is shared memory's
  bool is_from_stalls = false;        // then the limit is none of these units
  bool is_live = false;               // the first six units were read on its real launches
  std::optional<bool> replay_agrees;  // whether it did the work that those do, if that can be told
  std::optional<double> dram_bytes;   // read and written by a replay
  std::optional<double> bandwidth;    // of DRAM, in bytes a second
  std::optional<double> peak_bandwidth;
  std::optional<GridFill> fill;

  [[nodiscard]] std::optional<double> busy_share(GpuUnit unit) const {
    return busy[static_cast<std::size_t>(unit)];
  }

  // The most of the launch's time that a change can save if `unit` keeps `kept` of its work. It is
  // 1 for a unit that was not measured.
  [[nodiscard]] double headroom(GpuUnit unit, double kept = 1) const;
  // The same for a change that leaves the work of these units as it is, or of all of them.
  [[nodiscard]] double headroom(std::initializer_list<GpuUnit> unchanged) const;
  [[nodiscard]] double headroom() const;
};

// Of its limit, which it must have: "dram", "shared", ...; and "DRAM", "shared memory", ...
std::string_view name_of_limit(const Verdict& verdict);
std::string_view limit_in_words(const Verdict& verdict);

Verdict verdict_of(const Trace& trace, const ShapeStats& shape);

}  // namespace gprof::analyzer
