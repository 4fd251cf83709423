// Lesson 17. Constant memory serves a warp one address at a time, and here each lane follows a
// chain of its own through the table. The fix reads a copy in shared memory.
#include "gallery.cuh"

constexpr int kThreads = 1 << 19;
constexpr int kEntries = 32;
constexpr int kSteps = 75;

__constant__ unsigned constant_table[kEntries];

__global__ void follow_constant(const unsigned*, unsigned* out) {
  unsigned at = thread_index() % kEntries;
  for (int step = 0; step < kSteps; ++step) {
    at = constant_table[at];  // fault: constant-divergence
  }
  out[thread_index()] = at;
}

__global__ void follow_shared(const unsigned* table, unsigned* out) {
  __shared__ unsigned copy[kEntries];
  if (threadIdx.x < kEntries) copy[threadIdx.x] = table[threadIdx.x];
  __syncthreads();
  unsigned at = thread_index() % kEntries;
  for (int step = 0; step < kSteps; ++step) at = copy[at];
  out[thread_index()] = at;
}

Outcome follow(void (*kernel)(const unsigned*, unsigned*)) {
  const auto next = tabulate(kEntries, [](unsigned i) { return (i + 7) % kEntries; });
  check(cudaMemcpyToSymbol(constant_table, next.data(), sizeof constant_table));
  const DeviceArray<unsigned> table(next);
  const DeviceArray<unsigned> out(kThreads);
  const double seconds =
      time_launch([&] { kernel<<<kThreads / 256, 256>>>(table.data(), out.data()); });
  const auto expected = tabulate(kThreads, [](unsigned i) { return (i + 7 * kSteps) % kEntries; });
  return {out.to_host() == expected, seconds, double{kThreads} * kSteps * sizeof(unsigned)};
}

int main(int argc, char** argv) {
  return run_variants(argc, argv,
                      {{"constant", [] { return follow(follow_constant); }},
                       {"shared", [] { return follow(follow_shared); }}});
}
