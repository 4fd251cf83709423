#pragma once

#include "analyzer/analysis.h"
#include "analyzer/present/document.h"

namespace gprof::analyzer {

// The `most` costliest of the user's lines: in the steady steps if those are most of the run.
void add_host_lines(Document& page, const Trace& trace, const Analysis& analysis, std::size_t most,
                    std::size_t page_width);

}  // namespace gprof::analyzer
