// The launches that measurements are weighed by.
#pragma once

#include "analyzer/stats/kernel_stats.h"

namespace gprof::analyzer {

// Those that are judged; or all, if all are set apart.
inline const Timing& basis_of(const ShapeStats& shape) {
  return shape.judged.launches > 0 ? shape.judged : shape.timing;
}
inline const Timing& basis_of(const KernelStats& kernel) {
  return kernel.judged.launches > 0 ? kernel.judged : kernel.timing;
}

}  // namespace gprof::analyzer
