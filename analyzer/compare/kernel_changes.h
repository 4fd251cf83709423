// How the steady facts of a kernel that both runs have changed.
#pragma once

#include <vector>

#include "analyzer/compare/judge.h"
#include "analyzer/compare/kernel_pairs.h"

namespace gprof::analyzer::compare {

// The figures that differ.
std::vector<Change> compare_counts(const KernelPair& kernel, Judge& judge);

// Why a shape of either run has no counts to set against the other's.
std::string why_no_counts(const KernelPair& kernel, const ShapeSnapshot& shape);

// False if its shapes, resources and counts are all as they were.
bool has_changed(const KernelPair& kernel);

}  // namespace gprof::analyzer::compare
