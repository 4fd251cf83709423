// Many shapes, many blocks, much time and much memory.
#include <algorithm>

#include "cases.cuh"

constexpr unsigned kSide = 4096;

__global__ void sweeping(unsigned* values) {
  ++values[thread_index()];
}

__global__ void in_short_blocks(unsigned* values) {
  ++values[thread_index()];
}

// The lanes of a warp take different rows, which is what makes it slow.
__global__ void multiplying(const float* a, const float* b, float* product) {
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned column = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (unsigned k = 0; k < kSide; ++k) sum += a[row * kSide + k] * b[k * kSide + column];
  product[row * kSide + column] = sum;
}

__global__ void over_40_gb(uint4* values) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const uint4 four = values[i];
  values[i] = make_uint4(four.x + 1, four.y + 1, four.z + 1, four.w + 1);
}

__global__ void before_filling(Gather gather) {
  gather.from(thread_index() * kStride);
}

__global__ void after_filling(Gather gather) {
  gather.from(thread_index() * kStride);
}

namespace {

constexpr std::size_t kMebibyte = 1 << 20;

std::size_t free_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  return free;
}

Outcome size_sweep() {
  constexpr unsigned kLaunches = 50;
  constexpr unsigned kMostBlocks = kBlocks << 10;
  const DeviceArray<unsigned> values(kMostBlocks * kBlock);
  std::vector<unsigned> expected(kMostBlocks * kBlock);
  for (unsigned blocks = kBlocks; blocks <= kMostBlocks; blocks *= 4) {
    for (unsigned i = 0; i < kLaunches; ++i) sweeping<<<blocks, kBlock>>>(values.data());
    for (unsigned i = 0; i < blocks * kBlock; ++i) expected[i] += kLaunches;
  }
  return correct_if(values.to_host() == expected);
}

// It also prints the median of what its own events measure.
Outcome short_blocks() {
  constexpr unsigned kLaunches = 21;
  constexpr unsigned kManyBlocks = 1 << 20;
  const DeviceArray<unsigned> values(kManyBlocks * kWarp);
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  std::vector<float> milliseconds(kLaunches);
  for (float& each : milliseconds) {
    check(cudaEventRecord(start));
    in_short_blocks<<<kManyBlocks, kWarp>>>(values.data());
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&each, start, end));
  }
  std::sort(milliseconds.begin(), milliseconds.end());
  std::fprintf(stderr, "seconds %.9f\n", milliseconds[kLaunches / 2] / 1000.0);
  const std::vector<unsigned> result = values.to_host();
  return correct_if(std::count(result.begin(), result.end(), kLaunches) == kManyBlocks * kWarp);
}

Outcome long_kernel() {
  const auto of_row = [](std::size_t i) { return static_cast<float>(i / kSide % 7); };
  const auto of_column = [](std::size_t i) { return static_cast<float>(i % kSide % 5); };
  const DeviceArray<float> a(tabulate(kSide * kSide, of_row));
  const DeviceArray<float> b(tabulate(kSide * kSide, of_column));
  const DeviceArray<float> product(kSide * kSide);
  const dim3 grid(kSide / kWarp, kSide / kWarp);
  multiplying<<<grid, dim3(kWarp, kWarp)>>>(a.data(), b.data(), product.data());
  const auto element = [&](std::size_t i) { return kSide * of_row(i) * of_column(i); };
  const std::vector<float> expected = tabulate(kSide * kSide, element);
  return correct_if(product.to_host() == expected);
}

// It checks one word of each mebibyte.
Outcome large_working_set() {
  constexpr unsigned kLaunches = 3;
  constexpr std::size_t kMebibytes = 40 << 10;
  constexpr std::size_t kCount = kMebibytes * kMebibyte / sizeof(uint4);
  if (free_bytes() < (kMebibytes + 2048) * kMebibyte) return Outcome::kUnsupported;
  const DeviceArray<uint4> values(kCount);
  for (unsigned i = 0; i < kLaunches; ++i) over_40_gb<<<kCount / kBlock, kBlock>>>(values.data());
  std::vector<unsigned> samples(kMebibytes);
  check(cudaMemcpy2D(samples.data(), sizeof(unsigned), values.data(), kMebibyte, sizeof(unsigned),
                     kMebibytes, cudaMemcpyDeviceToHost));
  return correct_if(samples == std::vector<unsigned>(kMebibytes, kLaunches));
}

// It asks for what was free before its first launch, which a capture must therefore leave free.
Outcome full_memory() {
  constexpr std::size_t kSpare = 64 * kMebibyte;
  const GatherArrays arrays;
  const std::size_t bytes = free_bytes() - kSpare;
  before_filling<<<kBlocks, kBlock>>>(arrays.gather());
  check(cudaDeviceSynchronize());
  void* filling = nullptr;
  check(cudaMalloc(&filling, bytes));
  after_filling<<<kBlocks, kBlock>>>(arrays.gather());
  const Outcome outcome = arrays.after(2);
  check(cudaFree(filling));
  return outcome;
}

}  // namespace

Cases size_cases() {
  return {{"size_sweep", size_sweep},
          {"short_blocks", short_blocks},
          {"long_kernel", long_kernel},
          {"large_working_set", large_working_set},
          {"full_memory", full_memory}};
}
