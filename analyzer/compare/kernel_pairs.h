// Which kernel, shape and counted launch of one run is which of the other.
#pragma once

#include <string>
#include <vector>

#include "analyzer/compare/pairing.h"
#include "analyzer/compare/renames.h"
#include "analyzer/compare/snapshot.h"

namespace gprof::analyzer::compare {

// Two counted launches that did the same work, as far as can be told.
struct CountedPair {
  Pair<ShapeSnapshot> shapes;
  Pair<CountedLaunch> launches;

  // Whether one was counted by CUPTI, and the other through the Sanitizer API.
  [[nodiscard]] bool mixes_instruments() const {
    return launches.before->by_patches != launches.after->by_patches;
  }
};

struct KernelPair : Pair<KernelSnapshot> {
  std::vector<Pair<ShapeSnapshot>> shapes;
  bool reshaped = false;             // each run has a shape that the other lacks
  std::vector<CountedPair> counted;  // that which stands for most time first

  [[nodiscard]] bool has_counts_for(const ShapeSnapshot& shape) const;
};

// Points into the snapshots.
std::vector<KernelPair> pair_kernels(const Snapshot& before, const Snapshot& after,
                                     const Renames& renames = {});

// cuDNN and cuBLAS choose among their kernels by timing them, and not alike in every run. If
// launches have moved from some of those to others, these are all of them, as the later run has
// them.
std::vector<const Kernel*> retuned_kernels(const std::vector<KernelPair>& kernels);

// The demangled name, less the scopes and prefixes that nvcc makes up anew for each build.
std::string stable_name(const Kernel& kernel);

// Each way in which a user may write its name.
std::vector<std::string> name_forms(const Kernel& kernel);

}  // namespace gprof::analyzer::compare
