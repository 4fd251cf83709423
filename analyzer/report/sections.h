// The pieces that the summary and the full text report share.
#pragma once

#include "analyzer/present/explain.h"
#include "analyzer/report/layout.h"

namespace gprof::analyzer {

// A brief one leaves out start-up, warm-up and autotuning, where those took much time.
void add_kernel_table(Document& page, const Trace& trace, const Analysis& analysis,
                      std::size_t most, Length length);

// `number` counts from 1.
void add_finding(Document& page, const Trace& trace, const Finding& finding, std::size_t number,
                 Length length);

void add_time_breakdown(Document& page, const Trace& trace, const Analysis& analysis);

// The slow steps and what is set apart, for below the headline.
void add_step_remarks(Document& page, const Trace& trace, const Analysis& analysis, Length length);
// Nothing if nothing repeats.
void add_step_section(Document& page, const Trace& trace, const Analysis& analysis);

// Nothing without collectives.
void add_communication(Document& page, const Trace& trace, const Analysis& analysis);

// The shape must have stalls.
void add_stalls(Document& page, const Trace& trace, const ShapeStats& shape, Length length);

// Nothing unless counters were refused. `path` is the trace's.
void add_addresses_command(Document& page, const Trace& trace, const Analysis& analysis,
                           std::string_view path);

}  // namespace gprof::analyzer
