// NVML's readings as tracks, for the timeline and for Perfetto.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

struct GpuTrack {
  std::string_view label;
  std::string_view unit;
  std::uint8_t needs;  // of GpuStateRecord::known
  double (*value)(const format::GpuStateRecord&);

  [[nodiscard]] std::string words(double amount) const;
  // The highest of the readings that hold during `span`. O(those).
  [[nodiscard]] std::optional<double> most_during(const Gpu& gpu, Span span) const;
};

std::span<const GpuTrack> gpu_tracks();

// From a reading until the next, unless that comes much later.
Span hold_of(const Gpu& gpu, std::size_t reading);

}  // namespace gprof::analyzer
