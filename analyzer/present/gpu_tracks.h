// NVML's readings and the live counters as tracks, for the timeline and for Perfetto.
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
  // It has either a live figure, or the other two.
  std::optional<format::LiveFigure> figure;
  std::uint8_t needs = 0;  // of GpuStateRecord::known
  double (*value)(const format::GpuStateRecord&) = nullptr;

  [[nodiscard]] std::string words(double amount) const;
  [[nodiscard]] std::optional<double> value_in(const format::LiveSampleRecord& sample) const;
  // The highest of the readings that hold during `span`, or the mean of the samples. O(those).
  [[nodiscard]] std::optional<double> during(const Gpu& gpu, Span span) const;
  // The top of its scale. Nothing if it never leaves 0.
  [[nodiscard]] std::optional<double> highest(const Gpu& gpu) const;
};

std::span<const GpuTrack> gpu_tracks();

}  // namespace gprof::analyzer
