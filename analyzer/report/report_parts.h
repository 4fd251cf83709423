// The full report in parts, so that a form with pictures can put them between.
#pragma once

#include <string_view>
#include <vector>

#include "analyzer/analysis.h"
#include "analyzer/present/document.h"

namespace gprof::analyzer {

// In the order of the text report. A part with nothing to say is empty.
struct ReportParts {
  Document alerts;
  Document headline;  // a line, and then remarks
  Document kernel_table;
  Document host_lines;
  Document history;
  Document findings;  // only the opening: add_finding() words each of Analysis::findings
  Document stalls;
  Document not_measured;
  Document steps;
  Document time;
  Document communication;
  Document run;
  Document all_kernels;           // ends with the opening of the next
  std::vector<Document> kernels;  // each begins with its label
  Document activity;
  Document next_command;
};

// `path` is the trace's. Quoted lines in tables are cut to fit `width` columns.
ReportParts report_parts(const Trace& trace, const Analysis& analysis, std::string_view path,
                         std::size_t width);

// Those of kernel_report().
ReportParts kernel_report_parts(const Trace& trace, const Analysis& analysis);

}  // namespace gprof::analyzer
