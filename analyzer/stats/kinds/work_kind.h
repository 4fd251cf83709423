// What sort of work a kernel does, as a framework's user thinks of it.
#pragma once

#include <cstdint>

#include "analyzer/model/span.h"

namespace gprof::analyzer {

enum class WorkKind : std::uint8_t {
  kOther,
  kGemm,
  kConvolution,
  kAttention,
  kElementwise,
  kReduction,
  kNormalization,
  kCopy,
  kOptimizer,
  kCommunication,
};

struct KindTotal {
  WorkKind kind = WorkKind::kOther;
  std::uint64_t launches = 0;
  Time time = 0;
  std::uint64_t estimated_launches = 0;
};

}  // namespace gprof::analyzer
