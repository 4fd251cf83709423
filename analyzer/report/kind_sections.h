// Each of these adds nothing where it would tell nothing.
#pragma once

#include "analyzer/analysis.h"
#include "analyzer/present/document.h"

namespace gprof::analyzer {

// One line, for the summary.
void add_kinds_in_brief(Document& page, const Analysis& analysis);
void add_kinds(Document& page, const Trace& trace, const Analysis& analysis);
void add_memory_lines(Document& page, const Trace& trace, const Analysis& analysis);

}  // namespace gprof::analyzer
