// What is wrong with some releases of CUPTI, as seen on a GPU. A fault that no release has mended
// yet is assumed of all later ones.
#pragma once

#include "collector/cuda/api.h"

namespace gprof::cuda {

// Beside tracing or source counts, they read zeros, and then fail and stop tracing too.
inline bool cupti_misreads_counters() {
  return cupti_version() == 130200 || cupti_version() == 130201;
}

// Their records can lack the cache preference that a kernel was given.
inline bool cupti_misses_cache_preferences() {
  return cupti_version() >= 130200;
}

// A graph launched under source counts runs, but leaves neither counts nor records.
inline bool cupti_loses_measured_graphs() {
  return cupti_version() >= 130300;
}

// After a replay it has lost count of the thread's nested calls, and crashes in its next one.
// Measuring in place nests calls too.
inline bool cupti_crashes_when_measuring() {
  return cupti_version() >= 130501;
}

}  // namespace gprof::cuda
