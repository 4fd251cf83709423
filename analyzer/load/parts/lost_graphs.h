// Once one graph has been traced whole, the newest CUPTI gives no records of the other graphs.
#pragma once

#include "analyzer/load/parts/part.h"

namespace gprof::analyzer {

// Adds such launches to the part's losses. Before its ops are linked to their calls.
void note_lost_graph_launches(Part& part, const std::vector<std::string>& texts);

}  // namespace gprof::analyzer
