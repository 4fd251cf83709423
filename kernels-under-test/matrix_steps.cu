// Lesson 18. A matrix product in six steps, each of which follows the report on the one before.
#include "product.cuh"

constexpr int kSide = 2048;

// Steps 1 and 2: a thread for each result. What matters is whether threadIdx.x picks the column.
__global__ void multiply_down_columns(const float* a, const float* b, float* c) {
  const unsigned row = blockIdx.x * kWarp + threadIdx.x;
  const unsigned column = blockIdx.y * kWarp + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < kSide; ++k) {
    sum += a[row * kSide + k] * b[k * kSide + column];  // fault: uncoalesced-global
  }
  c[row * kSide + column] = sum;
}

__global__ void multiply_along_rows(const float* a, const float* b, float* c) {
  const unsigned row = blockIdx.y * kWarp + threadIdx.y;
  const unsigned column = blockIdx.x * kWarp + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < kSide; ++k) {
    sum += a[row * kSide + k] * b[k * kSide + column];  // fault: low-reuse
  }
  c[row * kSide + column] = sum;
}

// Step 3: a block loads each value once, into shared memory.
__global__ void multiply_tiled(const float* a, const float* b, float* c) {
  __shared__ float a_tile[32][32];
  __shared__ float b_tile[32][32];
  const unsigned row = blockIdx.y * kWarp + threadIdx.y;
  const unsigned column = blockIdx.x * kWarp + threadIdx.x;
  float sum = 0;
  for (int first = 0; first < kSide; first += kWarp) {
    a_tile[threadIdx.y][threadIdx.x] = a[row * kSide + first + threadIdx.x];
    b_tile[threadIdx.y][threadIdx.x] = b[(first + threadIdx.y) * kSide + column];
    __syncthreads();
    for (int k = 0; k < kWarp; ++k) {
      sum += a_tile[threadIdx.y][k] * b_tile[k][threadIdx.x];  // fault: low-reuse
    }
    __syncthreads();
  }
  c[row * kSide + column] = sum;
}

constexpr int kTile = 128;
constexpr int kDepth = 8;
constexpr int kPatch = 8;

// Which of a tile's rows or columns is a thread's `i`th: one run of eight, or two runs of four.
template <bool InTwoRuns>
__device__ unsigned own(unsigned thread, int i) {
  return InTwoRuns ? i / 4 * (kTile / 2) + thread * 4 + i % 4 : thread * kPatch + i;
}

// Step 4: a thread makes 8 by 8 results, so each value in a register serves eight. Step 5:
// neighbours read neighbouring 16 bytes. Step 6: the next tile loads while this one is multiplied.
template <bool InTwoRuns, bool LoadsAhead>
__global__ void __launch_bounds__(256, 2)
    multiply_patches(const float* a, const float* b, float* c) {
  __shared__ __align__(16) float a_tile[kDepth][kTile + 4];  // turned, and padded for that
  __shared__ __align__(16) float b_tile[kDepth][kTile];
  const unsigned x = threadIdx.x % 16, y = threadIdx.x / 16;
  const unsigned a_row = threadIdx.x / 2, a_column = threadIdx.x % 2 * 4;
  const unsigned b_row = threadIdx.x / 32, b_column = threadIdx.x % 32 * 4;
  a += (blockIdx.y * kTile + a_row) * kSide + a_column;
  b += b_row * kSide + blockIdx.x * kTile + b_column;
  float4 a_next, b_next;
  const auto load = [&](int first) {
    a_next = *reinterpret_cast<const float4*>(&a[first]);
    b_next = *reinterpret_cast<const float4*>(&b[first * kSide]);
  };

  float sums[kPatch][kPatch] = {};
  if (LoadsAhead) load(0);
  for (int first = 0; first < kSide; first += kDepth) {
    if (!LoadsAhead) load(first);
    a_tile[a_column][a_row] = a_next.x;
    a_tile[a_column + 1][a_row] = a_next.y;
    a_tile[a_column + 2][a_row] = a_next.z;
    a_tile[a_column + 3][a_row] = a_next.w;
    *reinterpret_cast<float4*>(&b_tile[b_row][b_column]) = b_next;
    __syncthreads();
    if (LoadsAhead && first + kDepth < kSide) load(first + kDepth);
#pragma unroll
    for (int k = 0; k < kDepth; ++k) {
      float down[kPatch], across[kPatch];
      for (int i = 0; i < kPatch; ++i) {
        down[i] = a_tile[k][own<InTwoRuns>(y, i)];
        across[i] = b_tile[k][own<InTwoRuns>(x, i)];  // fault: bank-conflict
      }
      for (int i = 0; i < kPatch; ++i) {
        for (int j = 0; j < kPatch; ++j) sums[i][j] += down[i] * across[j];
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < kPatch; ++i) {
    float* row = c + (blockIdx.y * kTile + own<InTwoRuns>(y, i)) * kSide + blockIdx.x * kTile;
    for (int j = 0; j < kPatch; j += 4) {
      *reinterpret_cast<float4*>(&row[own<InTwoRuns>(x, j)]) = {sums[i][j], sums[i][j + 1],
                                                                sums[i][j + 2], sums[i][j + 3]};
    }
  }
}

Variant step(const char* name, void (*kernel)(const float*, const float*, float*), int tile,
             dim3 block) {
  return {name, [=] { return time_product(kernel, kSide, tile, block); }};
}

int main(int argc, char** argv) {
  return run_variants(argc, argv,
                      {step("naive", multiply_down_columns, kWarp, {kWarp, kWarp}),
                       step("coalesced", multiply_along_rows, kWarp, {kWarp, kWarp}),
                       step("tiled", multiply_tiled, kWarp, {kWarp, kWarp}),
                       step("patches", multiply_patches<false, false>, kTile, 256),
                       step("two_runs", multiply_patches<true, false>, kTile, 256),
                       step("ahead", multiply_patches<true, true>, kTile, 256)});
}
