// The scenarios' kernels. The stand-in driver has a twin of each, by the same name.
#include <cstdio>

__device__ unsigned thread_index() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

extern "C" {

__global__ void empty() {}

// Running it once too often, or too seldom, shows in the result.
__global__ void add_one(int* values, int count) {
  if (thread_index() < count) values[thread_index()] += 1;
}

__global__ void add_through(int* const* table, int count) {
  if (thread_index() < count) (*table)[thread_index()] += 1;
}

__global__ void read_by_index(int* values, const int* indices, int count) {
  if (thread_index() < count && values[indices[thread_index()]] == 1) values[0] = 2;
}

__global__ void read_strided(const int* in, int* out, int stride) {
  out[thread_index()] = in[thread_index() * stride & (gridDim.x * blockDim.x - 1)];
}

// For blocks of 256 threads. All lanes of a warp read one bank.
__global__ void read_column(int* out) {
  __shared__ int tile[32][32];
  for (int row = threadIdx.x / 32; row < 32; row += 8) tile[row][threadIdx.x % 32] = row;
  __syncthreads();
  int sum = 0;
#pragma unroll
  for (int column = 0; column < 32; ++column) {
    sum += static_cast<volatile int*>(tile[threadIdx.x % 32])[column];
  }
  out[thread_index()] = sum;
}

// Each side is one basic block, too long to be predicated.
__global__ void split_by_lane(float* out, float step) {
  float value = step;
  if (threadIdx.x % 2 == 0) {
#pragma unroll
    for (int i = 0; i < 100; ++i) value = fmaxf(value * step, 1.0f);
  } else {
#pragma unroll
    for (int i = 0; i < 100; ++i) value = fminf(value + step, 7.0f);
  }
  out[thread_index()] = value;
}

// It has all 16 barriers.
__global__ void copy_between_barriers([[maybe_unused]] const int* in) {
#if __CUDA_ARCH__ >= 800
  __shared__ int tile[128];
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.wait_all;" ::"l"(
                   __cvta_generic_to_shared(tile + threadIdx.x)),
               "l"(in + threadIdx.x));
#endif
  asm volatile("bar.sync 15;");
}

// On the tensor cores, with sums in FP32.
__global__ void multiply(float* sums) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4}, {%4}, "
      "{%0,%1,%2,%3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(0));
}

// One long chain of dependent instructions: some 5 ns a round.
__global__ void churn(int* values, int rounds) {
  float value = static_cast<float>(values[0]);
  for (int i = 0; i < rounds; ++i) value = fminf(value * 0.5f + 1.0f, 7.0f);
  values[0] += value > 0 ? 1 : 0;
}

// For thousands of blocks: some 500 ns a round in all.
__global__ void churn_widely(int* values, int rounds) {
  float value = static_cast<float>(values[threadIdx.x]);
  for (int i = 0; i < rounds; ++i) value = fminf(value * 0.5f + 1.0f, 7.0f);
  if (value < 0) values[0] = 1;
}

// It gives up after so many cycles, as a kernel with a watchdog does.
__global__ void churn_guarded(int* values, int rounds, long long patience) {
  const long long start = clock64();
  float value = static_cast<float>(values[0]);
  for (int i = 0; i < rounds; ++i) {
    value = fminf(value * 0.5f + 1.0f, 7.0f);
    if (i % 16 == 0 && clock64() - start > patience) return;
  }
  values[0] += value > 0 ? 1 : 0;
}

__global__ void wait_for_flag(int* values, const volatile int* flag, int wanted) {
  while (*flag != wanted) {
  }
  values[0] += 1;
}

__global__ void raise_flag(volatile int* flag, int value) {
  *flag = value;
}

// Ends only if all its blocks run at once.
__global__ void meet(int* arrivals, int total) {
  if (threadIdx.x != 0) return;
  atomicAdd(arrivals, 1);
  while (*static_cast<volatile int*>(arrivals) < total) {
  }
}

// A collective is known by its name.
__global__ void ncclDevKernel_AllReduce() {}  // NOLINT(readability-identifier-naming)

__global__ void say(int number) {
  printf("device %d\n", number);
}

__global__ void fault() {
  __trap();
}
}

// For 1,024 threads. Its name tells its types, and programs/edited_kernels.cu has its rivals.
__global__ void third(const float* in, float* out) {
  const unsigned i = thread_index() % 128 * 8 + thread_index() / 128;
  out[i] = in[i] / 3;
}
