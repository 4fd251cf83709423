// The pieces that the summary and the full text report share.
#pragma once

#include "analyzer/analysis.h"
#include "analyzer/report/page.h"

namespace gprof::analyzer {

inline constexpr std::string_view kAlertPrefix = "! ";

void add_kernel_table(Page& page, const Trace& trace, const Analysis& analysis, std::size_t most);

enum class Length { kBrief, kFull };

// `number` counts from 1.
void add_finding(Page& page, const Trace& trace, const Finding& finding, std::size_t number,
                 Length length);

void add_time_breakdown(Page& page, const Trace& trace, const Analysis& analysis);

// The shape must have stalls.
void add_stalls(Page& page, const Trace& trace, const ShapeStats& shape, Length length);

// Nothing unless counters were refused. `path` is the trace's.
void add_addresses_command(Page& page, const Trace& trace, const Analysis& analysis,
                           std::string_view path);

}  // namespace gprof::analyzer
