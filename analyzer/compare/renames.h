// Kernels that are compared although their names differ.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/compare/pairing.h"
#include "analyzer/compare/snapshot.h"

namespace gprof::analyzer::compare {

struct Rename {
  std::string before;
  std::string after;
};

struct Renames {
  std::vector<Rename> named;
  bool finds_obvious = false;
  bool in_one_run = false;  // both snapshots are of it, and only the named kernels are compared
};

// OLD=NEW. Throws CompareError.
Rename parse_rename(std::string_view text);

// By its label, or its name in any form. Throws CompareError unless just one kernel has it.
const KernelSnapshot& kernel_called(const Snapshot& run, const std::string& name);

void pair_named(Pairing<KernelSnapshot>& pairing, const Snapshot& before, const Snapshot& after,
                const std::vector<Rename>& named);
// Of the user's kernels that are still single, those that nothing but each other resembles.
void pair_obvious(Pairing<KernelSnapshot>& pairing, const Snapshot& before, const Snapshot& after);

bool is_renamed(const Pair<KernelSnapshot>& kernel);

}  // namespace gprof::analyzer::compare
