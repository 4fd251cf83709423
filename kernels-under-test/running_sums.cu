// Lesson 5. Each thread needs a row of its own, in order. Shared memory lets a block fetch the rows
// together, and then work on them apart.
#include "gallery.cuh"

constexpr int kRows = 1 << 20;
constexpr int kWidth = 16;
constexpr int kBlock = 128;

__global__ void sum_in_global(const float* in, float* out) {
  const unsigned first = thread_index() * kWidth;
  float sum = 0;
  for (int i = 0; i < kWidth; ++i) {
    sum += in[first + i];  // fault: uncoalesced-global
    out[first + i] = sum;  // fault: uncoalesced-global
  }
}

// One word of padding in every 32 keeps both ways of access free of conflicts.
__device__ unsigned padded(unsigned index) {
  return index + index / kWarp;
}

__global__ void sum_in_shared(const float* in, float* out) {
  __shared__ float rows[kBlock * kWidth + kBlock * kWidth / kWarp];
  const unsigned first = blockIdx.x * kBlock * kWidth;
  for (int i = 0; i < kWidth; ++i) {
    rows[padded(i * kBlock + threadIdx.x)] = in[first + i * kBlock + threadIdx.x];
  }
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < kWidth; ++i) {
    sum += rows[padded(threadIdx.x * kWidth + i)];
    rows[padded(threadIdx.x * kWidth + i)] = sum;
  }
  __syncthreads();
  for (int i = 0; i < kWidth; ++i) {
    out[first + i * kBlock + threadIdx.x] = rows[padded(i * kBlock + threadIdx.x)];
  }
}

Outcome sum_rows(void (*kernel)(const float*, float*)) {
  auto values = tabulate(kRows * kWidth, digit);
  const DeviceArray<float> in(values);
  const DeviceArray<float> out(values.size());
  const double seconds =
      time_launch([&] { kernel<<<kRows / kBlock, kBlock>>>(in.data(), out.data()); });
  for (std::size_t i = 0; i < values.size(); ++i) values[i] += i % kWidth > 0 ? values[i - 1] : 0;
  return {out.to_host() == values, seconds, 2.0 * kRows * kWidth * sizeof(float)};
}

int main(int argc, char** argv) {
  return run_variants(argc, argv,
                      {{"global", [] { return sum_rows(sum_in_global); }},
                       {"shared", [] { return sum_rows(sum_in_shared); }}});
}
