// What is wrong with some releases of CUPTI, as seen on a GPU. A fault that no release has mended
// yet is assumed of all later ones.
#pragma once

#include "collector/cuda/api.h"

namespace gprof::cuda {

// Disabling a kind of record waits for the GPU, and keeps all threads from launching meanwhile. And
// a flush that comes to a running whole graph costs that its times, and holds back all later
// records.
inline bool cupti_needs_rest() {
  return cupti_is_of_cuda_12();
}

// Before CUDA 12.8, PM sampling's buffer can't wrap around. They even refuse a block of parameters
// that is long enough to have that option.
inline bool cupti_lacks_wrapping_buffers() {
  return cupti_version() < 26;
}

// Beside source counts, they read zeros.
inline bool cupti_misreads_counters() {
  return cupti_version() == 130200 || cupti_version() == 130201;
}

// Their records can lack the cache preference that a kernel was given.
inline bool cupti_misses_cache_preferences() {
  return cupti_version() >= 130200;
}

// Once they have timed a graph whole, they time no graph's nodes again, and give no record at all
// of one that was instantiated before. That is so in 13.5 and not in 13.0; the releases between are
// untried.
inline bool cupti_keeps_graphs_whole() {
  return cupti_version() >= 130100;
}

}  // namespace gprof::cuda
