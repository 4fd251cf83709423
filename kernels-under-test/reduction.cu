// Lesson 7. A block folds its values into their Euclidean length. Which threads do each step
// decides whether warps split, and which words they take decides whether banks conflict.
#include "gallery.cuh"

constexpr int kBlocks = 1 << 14;
constexpr int kBlock = 256;
constexpr int kValues = 4 * kBlock;  // for each block

__device__ float combine(float a, float b) {
  return sqrtf(a * a + b * b);
}

__device__ void fetch(const float* in, float* values) {
  for (int i = threadIdx.x; i < kValues; i += kBlock) values[i] = in[blockIdx.x * kValues + i];
  __syncthreads();
}

// One warp folds the last 32 values, which lie `stride` apart, in registers.
__device__ void finish(const float* values, int stride, float* out) {
  if (threadIdx.x >= kWarp) return;
  float value = values[threadIdx.x * stride];  // fault: bank-conflict
  for (int step = kWarp / 2; step > 0; step /= 2) {
    value = combine(value, __shfl_down_sync(kAllLanes, value, step));
  }
  if (threadIdx.x == 0) out[blockIdx.x] = value;
}

__global__ void fold_divergent(const float* in, float* out) {
  __shared__ float values[kValues];
  fetch(in, values);
  for (unsigned step = 1; step < kValues / kWarp; step *= 2) {
    for (unsigned i = threadIdx.x; i < kValues; i += kBlock) {
      if ((i & (2 * step - 1)) == 0) {  // fault: divergent-branch
        values[i] = combine(values[i], values[i + step]);
      }
    }
    __syncthreads();
  }
  finish(values, kValues / kWarp, out);
}

__global__ void fold_conflicting(const float* in, float* out) {
  __shared__ float values[kValues];
  fetch(in, values);
  for (unsigned step = 1; step < kValues / kWarp; step *= 2) {
    for (unsigned i = 2 * step * threadIdx.x; i < kValues; i += 2 * step * kBlock) {
      values[i] = combine(values[i], values[i + step]);  // fault: bank-conflict
    }
    __syncthreads();
  }
  finish(values, kValues / kWarp, out);
}

__global__ void fold_sequential(const float* in, float* out) {
  __shared__ float values[kValues];
  fetch(in, values);
  for (unsigned half = kValues / 2; half >= kWarp; half /= 2) {
    for (unsigned i = threadIdx.x; i < half; i += kBlock) {
      values[i] = combine(values[i], values[i + half]);
    }
    __syncthreads();
  }
  finish(values, 1, out);
}

Outcome fold(void (*kernel)(const float*, float*)) {
  const auto value_at = [](std::size_t i) { return 1 + digit(i); };
  const DeviceArray<float> in(tabulate(kBlocks * kValues, value_at));
  const DeviceArray<float> out(kBlocks);
  const double seconds = time_launch([&] { kernel<<<kBlocks, kBlock>>>(in.data(), out.data()); });
  const auto expected = tabulate(kBlocks, [&](std::size_t block) {
    float squares = 0;
    for (auto i = block * kValues; i < (block + 1) * kValues; ++i)
      squares += value_at(i) * value_at(i);
    return std::sqrt(squares);
  });
  return {all_close(out.to_host(), expected), seconds, double{kBlocks} * kValues * sizeof(float)};
}

int main(int argc, char** argv) {
  return run_variants(argc, argv,
                      {{"divergent", [] { return fold(fold_divergent); }},
                       {"conflicting", [] { return fold(fold_conflicting); }},
                       {"sequential", [] { return fold(fold_sequential); }}});
}
