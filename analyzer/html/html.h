// `--html`: one file of under 10 MB, which needs only a browser. The caller checks the stream.
#pragma once

#include <ostream>
#include <string_view>

#include "analyzer/compare/write_comparison.h"
#include "analyzer/job/job.h"

namespace gprof::analyzer::html {

// The text report, with pictures. `path` is the trace's. A job's events are read again.
void write_report(const Job& job, std::string_view path, std::ostream& out);

// Likewise, for kernel_report().
void write_kernel_report(const Job& job, std::string_view path, std::ostream& out);

// `words` are the comparison's own, of `diff` or of `check`.
void write_comparison(const compare::Comparison& comparison, const compare::ComparisonWords& words,
                      const Job& before, const Job& after, std::ostream& out);

}  // namespace gprof::analyzer::html
