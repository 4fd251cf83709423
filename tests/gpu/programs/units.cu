// Kernels that each keep one unit of the GPU busy, with amounts of work that arithmetic gives.
// tests/gpu/test_units.py has the answers.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <cstdio>
#include <type_traits>

constexpr int kBlocks = 2048;
constexpr int kThreads = 256;
constexpr int kSteps = 1024;
constexpr int kElements = 1 << 24;
constexpr int kSide = 1024;

__constant__ float table[256];

__device__ int thread_number() {
  return blockIdx.x * kThreads + threadIdx.x;
}

// Two fused multiply-adds a step.
template <class T>
__device__ void multiply_add(T* data, T b) {
  T x = data[2 * thread_number()];
  T y = data[2 * thread_number() + 1];
#pragma unroll 64
  for (int step = 0; step < kSteps; ++step) {
    if constexpr (std::is_same_v<T, __half2>) {
      x = __hfma2(x, x, b);
      y = __hfma2(y, y, b);
    } else {
      x = fma(x, x, b);
      y = fma(y, y, b);
    }
  }
  data[2 * thread_number()] = x;
  data[2 * thread_number() + 1] = y;
}

__global__ void busy_fp32(float* data, float b) {
  multiply_add(data, b);
}
__global__ void busy_fp64(double* data, double b) {
  multiply_add(data, b);
}
// clang-tidy reads only the host's side, where halves have no arithmetic and there is no wmma.
// NOLINTNEXTLINE(performance-unnecessary-value-param): a kernel takes its arguments by value
__global__ void busy_fp16(__half2* data, __half2 b) {
#ifdef __CUDA_ARCH__
  multiply_add(data, b);
#endif
}

// One product a step, in one lane of four. The others have it predicated off.
__global__ void few_lanes(float* data, float a) {
  float x = data[thread_number()];
#pragma unroll 64
  for (int step = 0; step < kSteps; ++step) {
    asm volatile("{.reg .pred p; setp.eq.u32 p, %2, 0; @p mul.rn.f32 %0, %0, %1;}"
                 : "+f"(x)
                 : "f"(a), "r"(threadIdx.x % 4));
  }
  data[thread_number()] = x;
}

__global__ void busy_integers(unsigned* data, unsigned a) {
  unsigned x = data[thread_number()];
#pragma unroll 64
  for (int step = 0; step < kSteps; ++step) x = __funnelshift_l(x, x, 7) ^ a;
  data[thread_number()] = x;
}

__global__ void busy_sfu(float* data) {
  float x = data[thread_number()];
#pragma unroll 64
  for (int step = 0; step < kSteps; ++step) asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  data[thread_number()] = x;
}

// One 16 x 16 x 16 product a warp and step, into each of four sums.
template <class Input>
__device__ void multiply_tiles(float* data) {
#ifdef __CUDA_ARCH__
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, Input, row_major> a;
  fragment<matrix_b, 16, 16, 16, Input, col_major> b;
  fragment<accumulator, 16, 16, 16, float> sums[4];
  load_matrix_sync(a, reinterpret_cast<Input*>(data), 16);
  load_matrix_sync(b, reinterpret_cast<Input*>(data), 16);
  float* own = data + (1 + thread_number() / 32) * 1024;
  for (int i = 0; i < 4; ++i) load_matrix_sync(sums[i], own + i * 256, 16, mem_row_major);
  for (int step = 0; step < kSteps / 4; ++step) {
    for (auto& sum : sums) mma_sync(sum, a, b, sum);
  }
  for (int i = 0; i < 4; ++i) store_matrix_sync(own + i * 256, sums[i], 16, mem_row_major);
#endif
}

__global__ void busy_tensor_fp16(float* data) {
  multiply_tiles<__half>(data);
}
__global__ void busy_tensor_bf16(float* data) {
#if __CUDA_ARCH__ >= 800
  multiply_tiles<__nv_bfloat16>(data);
#endif
}

__global__ void busy_shared(unsigned* data) {
  __shared__ unsigned tile[kThreads];
  tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  unsigned x = threadIdx.x;
#pragma unroll 16
  for (int step = 0; step < kSteps / 4; ++step) x = tile[x];
  data[thread_number()] = x;
}

// Each lane reads a word of its own.
__global__ void busy_constant(float* data) {
  float sum = 0;
  for (int step = 0; step < 16; ++step) sum += table[(threadIdx.x + step) % 256];
  data[thread_number()] = sum;
}

__global__ void busy_texture(cudaTextureObject_t image, float* data) {
  float sum = 0;
#pragma unroll 8
  for (int step = 0; step < 64; ++step) {
    const float4 texel = tex2D<float4>(image, threadIdx.x % 16 + 0.3F, step / 4.0F);
    sum += texel.x + texel.y + texel.z + texel.w;
  }
  data[thread_number()] = sum;
}

__global__ void busy_atomics(float* data) {
  if (threadIdx.x % 4 == 0) atomicAdd(data, 1.0F);
}

__global__ void busy_link(const float* in, float* out) {
  const int i = thread_number();
  out[i % kSide * kSide + i / kSide] = in[i];
}

__global__ void busy_dram(const float4* in, float4* out) {
  out[thread_number()] = in[thread_number()];
}

// Two lanes of each block follow a chain of loads that each wait for L2.
__global__ void waits_for_loads(unsigned* data) {
  if (threadIdx.x % 128 != 0) return;
  unsigned at = thread_number();
  for (int step = 0; step < 64; ++step) at += __ldcg(data + at) + 8;
  data[kElements + thread_number()] = at;
}

cudaTextureObject_t filtered_image(float* data) {
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {data, cudaCreateChannelDesc<float4>(), 32, 32, 512};
  cudaTextureDesc sampling{};
  sampling.filterMode = cudaFilterModeLinear;
  cudaTextureObject_t image = 0;
  cudaCreateTextureObject(&image, &resource, &sampling, nullptr);
  return image;
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), int blocks, Arguments... arguments) {
  kernel<<<blocks, kThreads>>>((Parameters)arguments...);
}

int main() {
  const auto zeros = [](size_t elements) {
    float* data = nullptr;
    cudaMalloc(&data, elements * sizeof(float));
    cudaMemset(data, 0, elements * sizeof(float));
    return data;
  };
  float* small = zeros(4 * kBlocks * kThreads);
  float* large = zeros(2 * kElements);
  launch(busy_fp32, kBlocks, small, 0.0F);
  launch(busy_fp64, kBlocks, small, 0.0);
  launch(busy_fp16, kBlocks, small, __half2());
  launch(few_lanes, kBlocks, small, 0.5F);
  launch(busy_integers, kBlocks, small, 0);
  launch(busy_tensor_fp16, kBlocks, large);
  launch(busy_tensor_bf16, kBlocks, large);
  launch(busy_shared, kBlocks, small);
  launch(busy_constant, kBlocks, small);
  launch(busy_texture, kBlocks, filtered_image(zeros(4096)), small);
  launch(busy_sfu, kBlocks, small);
  launch(busy_atomics, kBlocks, small);
  launch(busy_link, kSide * kSide / kThreads, small, small + kSide * kSide);
  launch(busy_dram, kElements / 4 / kThreads, large, large + kElements);
  launch(waits_for_loads, kBlocks, large);
  const cudaError_t error = cudaDeviceSynchronize();
  std::puts(cudaGetErrorName(error));
  return error != cudaSuccess;
}
