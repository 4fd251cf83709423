// PyTorch's emit_nvtx() numbers each call in its range's text: "aten::mm, seq = 3, op_id = 17".
// Totals go by the operator alone.
#pragma once

#include <vector>

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

// Adds the operators of such ranges to Trace::texts.
void add_operator_names(Trace& trace);

// For each of Trace::texts, the one that its ranges are totalled under: mostly itself.
std::vector<Index> names_for_totals(const Trace& trace);

}  // namespace gprof::analyzer
