// Sorts launches by the kind of their work.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analyzer/stats/kinds/stack_facts.h"
#include "analyzer/stats/steps/steps.h"

namespace gprof::analyzer {

std::string_view name_of(WorkKind kind);

// As far as its name tells. What the user calls a kernel of their own tells nothing.
WorkKind kind_of(const Kernel& kernel);

// Of one launch of such a kernel. An optimizer and a convolution use kernels that others use too.
WorkKind kind_of(WorkKind by_name, const StackFacts& stack);

// Of the launches that are not set apart, most time first. The medians are as for gpu_time().
std::vector<KindTotal> kind_totals(const Trace& trace, const Steps& steps,
                                   const std::vector<std::optional<Time>>& shape_medians);

void add_kind_totals(std::vector<KindTotal>& sum, const std::vector<KindTotal>& more);

}  // namespace gprof::analyzer
