// Kernels whose sector, wavefront and branch counts follow from arithmetic.
// Each runs as 4,096 blocks of 256 threads, which is 32,768 warps.
#include "example.cuh"

constexpr int kBlocks = 4096;
constexpr int kBlock = 256;
constexpr int kThreads = kBlocks * kBlock;
constexpr int kWarp = 32;

__device__ unsigned thread_index() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void load_contiguous(const float* a, float* out) {
  out[thread_index()] = a[thread_index()];
}

__global__ void load_offset(const float* a, float* out) {
  out[thread_index()] = a[thread_index() + 1];
}

__global__ void load_strided(const float* a, float* out) {
  out[thread_index()] = __ldg(&a[thread_index() * 8]);  // fault: uncoalesced-global
}

__global__ void load_broadcast(const float* a, float* out) {
  out[thread_index()] = a[thread_index() / kWarp];
}

__global__ void load_float4(const float4* a, float* out) {
  const float4 four = a[thread_index()];
  out[thread_index()] = four.x + four.y + four.z + four.w;
}

// The lanes of every warp store the same values, which they then read back.
template <int Stride>
__global__ void shared_stride(float* out) {
  __shared__ float m[kWarp * Stride];
  volatile float& slot = m[threadIdx.x % kWarp * Stride];
  slot = static_cast<float>(threadIdx.x % kWarp);
  out[thread_index()] = slot;
}

__global__ void shared_float4(float* out) {
  __shared__ float4 m[kBlock];
  m[threadIdx.x] = make_float4(static_cast<float>(threadIdx.x), 1, 2, 3);
  __syncthreads();
  const float4 four = m[threadIdx.x ^ kWarp];
  out[thread_index()] = four.x + four.y + four.z + four.w;
}

__global__ void branch_by_lane(float* out, int rounds) {
  float value = 1;
  if ((threadIdx.x & 1) != 0) {  // fault: divergent-branch
    for (int i = 0; i < rounds; ++i) value = value * 0.5f + 1.0f;
  } else {
    for (int i = 0; i < rounds; ++i) value = fminf(value + 3.0f, 100.0f);
  }
  out[thread_index()] = value;
}

int main() {
  const auto a = [](std::size_t i) { return static_cast<float>(i % 4093); };
  const DeviceArray<float> in(tabulate(kThreads * 8, a));
  const DeviceArray<float> out(kThreads);
  bool right = true;
  const auto expect = [&](const char* kernel, auto value_at) {
    right &=
        verify(kernel, out,
               tabulate(kThreads, [&](std::size_t i) { return static_cast<float>(value_at(i)); }));
  };

  load_contiguous<<<kBlocks, kBlock>>>(in.data(), out.data());
  expect("load_contiguous", a);
  load_offset<<<kBlocks, kBlock>>>(in.data(), out.data());
  expect("load_offset", [&](std::size_t i) { return a(i + 1); });
  load_strided<<<kBlocks, kBlock>>>(in.data(), out.data());
  expect("load_strided", [&](std::size_t i) { return a(i * 8); });
  load_broadcast<<<kBlocks, kBlock>>>(in.data(), out.data());
  expect("load_broadcast", [&](std::size_t i) { return a(i / kWarp); });
  load_float4<<<kBlocks, kBlock>>>(reinterpret_cast<const float4*>(in.data()), out.data());
  expect("load_float4",
         [&](std::size_t i) { return a(4 * i) + a(4 * i + 1) + a(4 * i + 2) + a(4 * i + 3); });
  shared_stride<32><<<kBlocks, kBlock>>>(out.data());
  expect("shared_stride<32>", [](std::size_t i) { return i % kWarp; });
  shared_stride<33><<<kBlocks, kBlock>>>(out.data());
  expect("shared_stride<33>", [](std::size_t i) { return i % kWarp; });
  shared_float4<<<kBlocks, kBlock>>>(out.data());
  expect("shared_float4", [](std::size_t i) { return (i % kBlock ^ kWarp) + 6; });
  branch_by_lane<<<kBlocks, kBlock>>>(out.data(), 256);
  expect("branch_by_lane", [](std::size_t i) { return i % 2 != 0 ? 2 : 100; });
  return right ? 0 : 1;
}
