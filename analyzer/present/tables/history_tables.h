// The tables of a watched job's windows.
#pragma once

#include "analyzer/present/document.h"
#include "analyzer/present/tables/tables.h"

namespace gprof::analyzer {

Table window_table(const Trace& trace, const Analysis& analysis);
// No row unless two windows ran the same loop.
Table window_contrast_record(const Trace& trace, const Analysis& analysis);
// Its changes, for people.
Grid window_change_grid(const Trace& trace, const Analysis& analysis);

}  // namespace gprof::analyzer
