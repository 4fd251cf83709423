// The steps of a program's loops. docs/metrics.md defines each figure.
#pragma once

#include "analyzer/present/tables/tables.h"

namespace gprof::analyzer {

Table steps_record(const Trace& trace, const Analysis& analysis);  // no row if nothing repeats
Table slow_step_table(const Trace& trace, const Analysis& analysis);
Table loop_table(const Trace& trace, const Analysis& analysis);  // the main ones, then the others

}  // namespace gprof::analyzer
