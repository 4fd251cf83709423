// Lesson 13. The same work, launched in ways that leave parts of the GPU idle.
#include "gallery.cuh"

constexpr int kCount = 3 << 22;
constexpr int kBins = 16;
constexpr int kRounds = 64;

// Every launch shape covers all the values.
__global__ void scale(const float* in, float* out) {
  for (unsigned i = thread_index(); i < kCount; i += gridDim.x * blockDim.x) out[i] = 2 * in[i];
}

Outcome run_scale(unsigned blocks, unsigned block, unsigned shared_bytes = 0) {
  const DeviceArray<float> in(tabulate(kCount, digit));
  const DeviceArray<float> out(kCount);
  const double seconds =
      time_launch([&] { scale<<<blocks, block, shared_bytes>>>(in.data(), out.data()); });
  const auto expected = tabulate(kCount, [](std::size_t i) { return 2 * digit(i); });
  return {out.to_host() == expected, seconds, 2.0 * kCount * sizeof(float)};
}

// As many blocks of 256 threads as the GPU runs at once.
unsigned one_wave() {
  int sms = 0;
  int blocks = 0;
  check(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, scale, 256, 0));
  return sms * blocks;
}

// An array indexed by data can't stay in registers. Sixteen bins of 4 bits fit in one.
template <bool InArray>
__global__ void count_in_bins(float* out) {
  unsigned array[kBins] = {};
  unsigned long long packed = 0;
  for (unsigned round = 0; round < kRounds; ++round) {
    const unsigned bin = (thread_index() + round * 7) % kBins;
    if (InArray) {
      ++array[bin];  // fault: local-memory
    } else {
      packed += 1ULL << (4 * bin);
    }
  }
  const unsigned bin = threadIdx.x % kBins;
  out[thread_index()] = static_cast<float>(InArray ? array[bin] : packed >> (4 * bin) & 15);
}

Outcome run_count(void (*kernel)(float*)) {
  constexpr int kThreads = 1 << 20;
  const DeviceArray<float> out(kThreads);
  const double seconds = time_launch([&] { kernel<<<kThreads / 256, 256>>>(out.data()); });
  const std::vector<float> expected(kThreads, float{kRounds} / kBins);
  return {out.to_host() == expected, seconds, double{kThreads} * kRounds, "G counts/s"};
}

int main(int argc, char** argv) {
  return run_variants(argc, argv,
                      {{"hoarding", [] { return run_scale(kCount / 256, 64, 48 << 10); }},
                       {"narrow_blocks", [] { return run_scale(kCount / 64, 8); }},
                       {"one_block_over", [] { return run_scale(one_wave() + 1, 256); }},
                       {"one_wave", [] { return run_scale(one_wave(), 256); }},
                       {"local_array", [] { return run_count(count_in_bins<true>); }},
                       {"registers", [] { return run_count(count_in_bins<false>); }}});
}
