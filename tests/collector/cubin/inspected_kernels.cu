// Kernels whose machine code the cubin inspector must judge rightly. They are never run.
#include <cassert>
#include <cstdio>

extern "C" {

__global__ void plain_loop(float* data, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) data[i] = data[i] / (data[i] + 1.0F);
}

__global__ void read_only_loop(const float* __restrict__ in, float* out, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) out[i] = in[i];
}

__global__ void histogram(const int* values, int* bins, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) atomicAdd(&bins[values[i]], 1);
}

__global__ void counts_in_shared(const int* values, int* out, int weight) {
  __shared__ int bins[256];
  atomicAdd(&bins[values[threadIdx.x]], 1);
  atomicAdd(&bins[values[threadIdx.x + 32]], weight);
  out[threadIdx.x] = atomicAdd(&bins[values[threadIdx.x + 64]], 1);
}

__global__ void takes_one_ticket(int* counter, float* data, int count) {
  const int ticket = atomicAdd(counter, 1);
  for (int i = 0; i < count; ++i) data[ticket * count + i] += 1.0F;
}

// Blackwell closes this loop with a branch on a uniform predicate.
__global__ void same_count_for_all(float* data, int count) {
  float value = data[threadIdx.x];
#pragma unroll 1
  for (int i = 0; i < count; ++i) value = value * value + 1.0F;
  data[threadIdx.x] = value;
}

// Ampere and Ada leave this loop by a call.
__global__ void long_loop_after_ticket(int* counter, float* data, int count) {
  float value = data[atomicAdd(counter, 1)];
#pragma unroll 1
  for (int i = threadIdx.x; i < count; ++i) {
#pragma unroll
    for (int step = 0; step < 300; ++step) value = value * value + 1.0F;
  }
  data[threadIdx.x] = value;
}

// Each shuffle has a second version, for a warp that has diverged.
__global__ void shuffles_in_loop(float* data) {
  float value = data[threadIdx.x];
  while (value < 100.0F) value += __shfl_xor_sync(~0U, value, 1);
  data[threadIdx.x] = value;
}

__global__ void multiplies_into_fp32(float* sums, unsigned halves) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4}, {%4}, "
      "{%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(halves));
}

__global__ void multiplies_into_fp16(unsigned* sums, unsigned halves) {
  asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%2}, {%2}, {%0,%1};"
      : "+r"(sums[0]), "+r"(sums[1])
      : "r"(halves));
}

__global__ void multiplies_integers(int* sums, unsigned bytes) {
  asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%2}, {%2}, {%0,%1};"
      : "+r"(sums[0]), "+r"(sums[1])
      : "r"(bytes));
}

__global__ void spins_on_volatile(volatile int* flag, int* out) {
  while (*flag == 0) {
  }
  *out = 1;
}

__global__ void spins_on_atomic(int* flag) {
  while (atomicAdd(flag, 0) == 0) {
  }
}

__global__ void spins_on_lock(int* lock) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
}

__global__ void spins_on_acquire(int* flag) {
  for (int value = 0; value == 0;) {  // NOLINT(bugprone-infinite-loop): the assembly sets it
    asm volatile("ld.acquire.gpu.b32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
  }
}

__global__ void spins_with_fence(int* flag) {
  while (*flag == 0) __threadfence();
}

__global__ void spins_on_uncached_load(int* flag) {
  while (__ldcv(flag) == 0) __nanosleep(100);
}

__global__ void spins_on_l2_load(int* flag) {
  while (__ldcg(flag) == 0) __nanosleep(100);
}

__device__ __attribute__((noinline)) int peek(volatile int* flag) {
  return *flag;
}

__global__ void spins_through_call(int* flag) {
  while (peek(flag) == 0) {
  }
}

__global__ void indexes_an_array(int* data) {
  int counts[50] = {};
  for (int i = 2; i < data[0]; ++i) ++counts[data[i]];
  data[0] = counts[data[1]];
}

__global__ void asserts(const int* value) {
  assert(*value > 0);
}

__global__ void prints(int value) {
  printf("%d\n", value);
}

__device__ __attribute__((noinline)) void report(int value) {
  printf("%d\n", value);
}

__global__ void prints_through_call(int value) {
  report(value);
}

__global__ void reads_cycles(long long* out) {
  *out = clock64();
}

__global__ void reads_global_timer(unsigned long long* out) {
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(*out));
}

__global__ void reads_texture(cudaTextureObject_t texture, float* out) {
  *out = tex2D<float>(texture, 0.5F, 0.5F);
}

__global__ void writes_surface(cudaSurfaceObject_t surface) {
  surf2Dwrite(1.0F, surface, 0, 0);
}

__device__ float global_total;
__constant__ float constant_weights[4];  // NOLINT(modernize-avoid-c-arrays)
// It differs from process to process, so a replay must keep its own.
__device__ float* address_of_total = &global_total;

__global__ void uses_variables() {
  *address_of_total += constant_weights[threadIdx.x];
}

__global__ void uses_eight_barriers() {
  asm volatile("bar.sync 7;");
}

__global__ void copies_twice([[maybe_unused]] unsigned to, [[maybe_unused]] const int* from) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(from));
  asm volatile("cp.async.cg.shared.global [%0+16], [%1+16], 16;" ::"r"(to), "l"(from));
#endif
}

// 1 + 1 + 2 operations in each precision, and twice that on pairs of halves.
__global__ void computes(float* f, double* d, unsigned* pairs, unsigned short* halves) {
  f[0] = __fmaf_rn(__fadd_rn(f[1], f[2]), __fmul_rn(f[3], f[4]), fmaxf(f[5], f[6]));
  d[0] = __fma_rn(__dadd_rn(d[1], d[2]), __dmul_rn(d[3], d[4]), d[5]);
  asm("{.reg .b32 a, b; add.rn.f16x2 a, %1, %2; mul.rn.f16x2 b, %3, %4; fma.rn.f16x2 %0, a, b, %1;}"
      : "=r"(pairs[0])
      : "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3]), "r"(pairs[4]));
  asm("cvt.f32.f16 %0, %1;" : "=f"(f[7]) : "h"(halves[0]));
}

__global__ void computes_on_one_half(unsigned short* halves) {
  asm("fma.rn.f16 %0, %1, %2, %3;"
      : "=h"(halves[0])
      : "h"(halves[1]), "h"(halves[2]), "h"(halves[3]));
}

__global__ void multiplies_tiles(unsigned* tiles) {
  asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %2}, {%2}, {%0, %1};"
      : "+r"(tiles[0]), "+r"(tiles[1])
      : "r"(tiles[2]));
}

__device__ __forceinline__ float inner(const float* from) {
  return __ldg(from) * from[64];
}

__device__ __forceinline__ float outer(const float* from) {
  return inner(from + threadIdx.x) + 1;
}

__global__ void calls_inlined(const float* in, float* out) {
  *out = outer(in);
}

}  // extern "C"
