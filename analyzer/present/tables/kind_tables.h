// Kernel time by the kind of work, and device memory by line.
#pragma once

#include "analyzer/present/tables/tables.h"

namespace gprof::analyzer {

Table kind_table(const Trace& trace, const Analysis& analysis);
Time time_of_all_kinds(const Analysis& analysis);
// Whether most of the time is of known kinds, and of more than one.
bool kinds_tell_something(const Analysis& analysis);

Table memory_line_table(const Trace& trace, const Analysis& analysis);
Table refusal_record(const Trace& trace, const Analysis& analysis);  // no row unless memory ran out

}  // namespace gprof::analyzer
