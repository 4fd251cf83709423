// The words of a comparison, for the terminal and the GUI. All are safe text.
#pragma once

#include <string>
#include <vector>

#include "analyzer/compare/comparison.h"
#include "analyzer/present/document.h"

namespace gprof::analyzer::compare {

// "median time from 100 us to 110 us (+10.0%, noise 4.0%, limit 5%)"
std::string describe(const Change& change);
std::string describe_with_outcome(const Change& change);

// Its kernel and place, and what became of it.
Detail describe(const FindingChange& change);

// The kernels that share a reason, and that reason.
std::vector<Detail> describe_gaps(const Comparison& comparison);

// Name, before, after, change, noise and outcome. A kernel has its launches after its name.
std::vector<Cell> row_of(const Change& total);
std::vector<Cell> row_of(const KernelChange& kernel);

// Empty for the whole run.
std::string label_of(const Kernel* kernel);
// With both names, if it was renamed.
std::string label_of(const KernelChange& kernel);

}  // namespace gprof::analyzer::compare
