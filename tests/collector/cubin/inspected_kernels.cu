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

__global__ void takes_one_ticket(int* counter, float* data, int count) {
  const int ticket = atomicAdd(counter, 1);
  for (int i = 0; i < count; ++i) data[ticket * count + i] += 1.0F;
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

}  // extern "C"
