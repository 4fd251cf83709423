// Every kernel's FLOP/s against its arithmetic intensity, under the roofs of its GPU.
#pragma once

#include "analyzer/stats/memory_levels.h"
#include "gui/charts/chart_data.h"
#include "gui/document/document.h"
#include "gui/widgets/theme.h"

namespace gprof::gui {

// A shape that does floating-point arithmetic, at a known rate.
struct RooflineEntry {
  const analyzer::ShapeStats* shape = nullptr;
  std::size_t rank = 0;  // of its kernel
  analyzer::Arithmetic arithmetic;
  analyzer::Roofline levels;
};

std::vector<RooflineEntry> roofline_entries(const Document& document);

// `level` is a position in a Roofline. Each point's `item` is its position in `entries`, which must
// outlive the chart.
ChartData roofline_chart(const Document& document, const std::vector<RooflineEntry>& entries,
                         const analyzer::ShapeStats& selected, std::size_t level,
                         const Theme& theme);

}  // namespace gprof::gui
