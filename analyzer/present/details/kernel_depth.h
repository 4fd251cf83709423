// A shape's arithmetic and traffic in words, and the whole of them for `report --kernel`.
#pragma once

#include <string>
#include <string_view>

#include "analyzer/present/document.h"
#include "analyzer/stats/memory_levels.h"

namespace gprof::analyzer {

// "41.2 TFLOP/s, 62% of the FP32 peak of 66.9 TFLOP/s"
std::string describe_flop_rate(const Arithmetic& arithmetic);

// For the end of a shape's details, after its active lanes.
std::vector<Detail> arithmetic_details(const Trace& trace, const ShapeStats& shape);

// Every unit, level and kind of instruction, or why it is not measured.
void add_depth(Document& page, const Trace& trace, const ShapeStats& shape);

}  // namespace gprof::analyzer
