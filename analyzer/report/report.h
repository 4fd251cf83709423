// The forms of `gprof-analyze report`. The caller checks the stream afterwards.
#pragma once

#include <ostream>
#include <string_view>

#include "analyzer/analysis.h"
#include "analyzer/present/document.h"

namespace gprof::analyzer {

// At most 40 lines of 100 columns. `path` is named in the command that shows the rest.
void write_summary(const Trace& trace, const Analysis& analysis, std::string_view path,
                   std::ostream& out);

void write_text_report(const Trace& trace, const Analysis& analysis, std::string_view path,
                       std::ostream& out);

// Each of the analysis's kernels in depth, with their findings and nothing about the run.
Document kernel_report(const Trace& trace, const Analysis& analysis);

// One of the analysis's kernels by instruction, for its costliest measured shape; else why not.
void write_instructions(const Trace& trace, const Analysis& analysis, const KernelStats& kernel,
                        std::ostream& out);

// ASCII throughout; bytes of a name that are not UTF-8 become U+FFFD.
void write_json_report(const Trace& trace, const Analysis& analysis, std::ostream& out);

}  // namespace gprof::analyzer
