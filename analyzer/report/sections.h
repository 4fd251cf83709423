// The pieces that the summary and the full text report share.
#pragma once

#include "analyzer/present/explain.h"
#include "analyzer/report/layout.h"

namespace gprof::analyzer {

// A brief one leaves out start-up, warm-up and autotuning, where those took much time.
void add_kernel_table(Document& page, const Trace& trace, const Analysis& analysis,
                      std::size_t most, Length length);

// The finding's kernel or process, unless only a line of the host's is to blame, and then `place`.
std::string blamed_by(const Trace& trace, const Finding& finding, const std::string& place);
// Its message, and the time at stake.
std::string evidence_of(const Finding& finding);

struct FindingLine {
  std::string_view lead;  // such as "Launched at"
  HostPlace place;
};
std::vector<FindingLine> other_lines_of(const Finding& finding);

// `number` counts from 1.
void add_finding(Document& page, const Trace& trace, const Finding& finding, std::size_t number,
                 Length length);

void add_time_breakdown(Document& page, const Trace& trace, const Analysis& analysis);

// The slow steps and what is set apart, for below the headline.
void add_step_remarks(Document& page, const Trace& trace, const Analysis& analysis, Length length);
// Nothing if nothing repeats.
void add_step_section(Document& page, const Trace& trace, const Analysis& analysis);

// Nothing unless the run was watched.
void add_history(Document& page, const Trace& trace, const Analysis& analysis);

// Nothing without collectives.
void add_communication(Document& page, const Trace& trace, const Analysis& analysis);

// The shape must have stalls.
void add_stalls(Document& page, const Trace& trace, const ShapeStats& shape, Length length);

// Nothing unless counters were refused. `path` is the trace's.
void add_addresses_command(Document& page, const Trace& trace, const Analysis& analysis,
                           std::string_view path);

}  // namespace gprof::analyzer
