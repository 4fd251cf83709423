// Kernels in which the lanes of a warp do different work.
#include <algorithm>

#include "cases.cuh"

constexpr unsigned kQuarter = kWarp / 4;

// Each quarter of a warp makes one trip more than the quarter before it.
__global__ void looping_unevenly(Gather gather) {
  const unsigned trips = threadIdx.x % kWarp / kQuarter + 1;
  unsigned sum = 0;
  unsigned trip = 0;
#pragma unroll 1
  do {
    sum += gather.table[trip * kThreads + thread_index()];
  } while (++trip < trips);
  gather.sums[thread_index()] = sum;
}

__global__ void returning_early(Gather gather) {
  if (threadIdx.x % kWarp >= kQuarter) return;
  gather.from(thread_index() * kStride);
}

// An atomic whose result is used inside a loop looks like polling, and is none.
__global__ void keeping_even(const unsigned* values, unsigned count, unsigned* kept,
                             unsigned* end) {
  constexpr unsigned kAll = ~0U;
  const unsigned lane = threadIdx.x % kWarp;
  for (unsigned i = thread_index(); i < count; i += gridDim.x * blockDim.x) {
    const unsigned value = values[i];
    const unsigned keepers = __ballot_sync(kAll, value % 2 == 0);
    unsigned start = 0;
    if (lane == 0) start = atomicAdd(end, static_cast<unsigned>(__popc(keepers)));
    start = __shfl_sync(kAll, start, 0);
    if (value % 2 == 0) kept[start + __popc(keepers & ((1U << lane) - 1))] = value;
  }
}

namespace {

Outcome uneven_loop() {
  const GatherArrays arrays;
  looping_unevenly<<<kBlocks, kBlock>>>(arrays.gather());
  const auto sum = [](std::size_t i) {
    const std::size_t trips = i % kWarp / kQuarter + 1;
    return static_cast<unsigned>(trips * i + kThreads * trips * (trips - 1) / 2);
  };
  return correct_if(arrays.sums() == tabulate(kThreads, sum));
}

Outcome early_return() {
  const GatherArrays arrays;
  returning_early<<<kBlocks, kBlock>>>(arrays.gather());
  const auto sum = [](std::size_t i) {
    return static_cast<unsigned>(i % kWarp < kQuarter ? i * kStride : 0);
  };
  return correct_if(arrays.sums() == tabulate(kThreads, sum));
}

Outcome aggregated_atomic() {
  constexpr unsigned kCount = 16 * kThreads;
  const DeviceArray<unsigned> values(multiples_of(1, kCount));
  const DeviceArray<unsigned> kept(kCount / 2);
  const DeviceArray<unsigned> end(1);
  keeping_even<<<kBlocks, kBlock>>>(values.data(), kCount, kept.data(), end.data());
  std::vector<unsigned> result = kept.to_host();
  std::sort(result.begin(), result.end());
  return correct_if(result == multiples_of(2, kCount / 2));
}

}  // namespace

Cases lane_cases() {
  return {{"uneven_loop", uneven_loop},
          {"early_return", early_return},
          {"aggregated_atomic", aggregated_atomic}};
}
