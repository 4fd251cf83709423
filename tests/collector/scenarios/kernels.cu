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

__global__ void say(int number) {
  printf("device %d\n", number);
}

__global__ void fault() {
  __trap();
}
}
