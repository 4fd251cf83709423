// Lesson 16. Atomics on one address take turns, and all of the GPU shares these few bins. The fix
// counts into a copy in each block's shared memory, and adds that to the total once.
#include "gallery.cuh"

constexpr int kValues = 1 << 23;
constexpr int kBins = 256;
constexpr int kBlock = 1024;

__global__ void count_in_global(const unsigned* values, unsigned* bins) {
  for (unsigned i = thread_index(); i < kValues; i += gridDim.x * kBlock) {
    atomicAdd(&bins[values[i] % kBins], 1);  // fault: atomic-contention
  }
}

__global__ void count_in_shared(const unsigned* values, unsigned* bins) {
  __shared__ unsigned own[kBins];
  if (threadIdx.x < kBins) own[threadIdx.x] = 0;
  __syncthreads();
  for (unsigned i = thread_index(); i < kValues; i += gridDim.x * kBlock) {
    atomicAdd(&own[values[i] % kBins], 1);
  }
  __syncthreads();
  if (threadIdx.x < kBins) atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

unsigned scramble(unsigned i) {
  i *= 2654435761U;
  i = (i ^ i >> 15) * 2246822519U;
  return i ^ i >> 13;
}

Outcome count(void (*kernel)(const unsigned*, unsigned*)) {
  const auto host_values = tabulate(kValues, scramble);
  const DeviceArray<unsigned> values(host_values);
  const DeviceArray<unsigned> bins(kBins);
  int sms = 0;
  check(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  const int blocks = 2 * sms;
  unsigned launches = 0;
  const double seconds = time_launch([&] {
    kernel<<<blocks, kBlock>>>(values.data(), bins.data());
    ++launches;
  });
  std::vector<unsigned> expected(kBins);
  for (const unsigned value : host_values) expected[value % kBins] += launches;
  return {bins.to_host() == expected, seconds, double{kValues} * sizeof(unsigned)};
}

int main(int argc, char** argv) {
  return run_variants(argc, argv,
                      {{"global", [] { return count(count_in_global); }},
                       {"shared", [] { return count(count_in_shared); }}});
}
