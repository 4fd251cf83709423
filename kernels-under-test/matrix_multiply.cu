// Lesson 3. The naive product lets threadIdx.x pick the row, so a warp reads down a column. The
// tiled one reads along rows, once, and reuses each value from shared memory.
#include "product.cuh"

constexpr int kSide = 1024;
constexpr int kTile = 16;

__global__ void multiply_naive(const float* a, const float* b, float* c) {
  const unsigned row = blockIdx.x * kTile + threadIdx.x;
  const unsigned column = blockIdx.y * kTile + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < kSide; ++k) {
    sum += a[row * kSide + k] * b[k * kSide + column];  // fault: uncoalesced-global
  }
  c[row * kSide + column] = sum;
}

__global__ void multiply_tiled(const float* a, const float* b, float* c) {
  __shared__ float a_tile[kTile][kTile];
  __shared__ float b_tile[kTile][kTile];
  const unsigned row = blockIdx.y * kTile + threadIdx.y;
  const unsigned column = blockIdx.x * kTile + threadIdx.x;
  float sum = 0;
  for (int first = 0; first < kSide; first += kTile) {
    a_tile[threadIdx.y][threadIdx.x] = a[row * kSide + first + threadIdx.x];
    b_tile[threadIdx.y][threadIdx.x] = b[(first + threadIdx.y) * kSide + column];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += a_tile[threadIdx.y][k] * b_tile[k][threadIdx.x];
    __syncthreads();
  }
  c[row * kSide + column] = sum;
}

Outcome multiply(void (*kernel)(const float*, const float*, float*)) {
  return time_product(kernel, kSide, kTile, dim3(kTile, kTile));
}

int main(int argc, char** argv) {
  return run_variants(argc, argv,
                      {{"naive", [] { return multiply(multiply_naive); }},
                       {"tiled", [] { return multiply(multiply_tiled); }}});
}
