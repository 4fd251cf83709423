// Tells where device code came from, by who loads it.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collector/format/records.h"

namespace gprof::inject {

// CUDA loads a module when its first kernel is wanted, so the code that asks is the module's own,
// or else a binding such as Triton's or Numba's.
struct ModuleLoad {
  std::vector<std::string_view> binaries;  // on the stack, the innermost first
  std::vector<std::string> python_files;   // likewise
  std::string_view holder;                 // the binary that has the image, if the call gave one
  bool is_from_memory = false;             // the call gave an image that no binary has
};

struct ModuleOrigin {
  format::CodeOrigin origin = format::CodeOrigin::kUnknown;
  std::string_view file;  // that tells it; points into the ModuleLoad
  // Where the loader also loads users' kernels: how the names of its own begin.
  std::string_view own_prefix;
};

ModuleOrigin origin_of(const ModuleLoad& load);

}  // namespace gprof::inject
