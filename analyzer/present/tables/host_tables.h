// The tables about the user's lines on the host.
#pragma once

#include "analyzer/present/tables/tables.h"

namespace gprof::analyzer {

Table host_line_table(const Trace& trace, const Analysis& analysis);

// For columns that hold a line, or a list of them. The arguments must outlive the table.
ColumnList host_place_columns();
Value host_place_record(const Trace& trace, const std::optional<HostPlace>& place);
Table host_place_table(const Trace& trace, const std::vector<HostPlace>& places);

}  // namespace gprof::analyzer
