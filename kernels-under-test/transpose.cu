// Lesson 4. A transpose must turn a corner somewhere. In global memory that wastes sectors; in a
// square tile it makes banks conflict; in a padded tile it is free.
#include "gallery.cuh"

constexpr int kSide = 4096;
constexpr int kTile = 32;
constexpr int kRowsAtOnce = 8;

__global__ void transpose_naive(const float* in, float* out) {
  const unsigned x = blockIdx.x * kTile + threadIdx.x;
  for (unsigned row = threadIdx.y; row < kTile; row += kRowsAtOnce) {
    const unsigned y = blockIdx.y * kTile + row;
    out[x * kSide + y] = in[y * kSide + x];  // fault: uncoalesced-global
  }
}

template <int Padding>
__global__ void transpose_tiled(const float* in, float* out) {
  __shared__ float tile[kTile][kTile + Padding];
  const unsigned left = blockIdx.x * kTile;
  const unsigned top = blockIdx.y * kTile;
  for (unsigned step = 0; step < kTile; step += kRowsAtOnce) {
    const unsigned row = threadIdx.y + step;
    tile[row][threadIdx.x] = in[(top + row) * kSide + left + threadIdx.x];
  }
  __syncthreads();
  for (unsigned step = 0; step < kTile; step += kRowsAtOnce) {
    const unsigned row = threadIdx.y + step;
    out[(left + row) * kSide + top + threadIdx.x] = tile[threadIdx.x][row];  // fault: bank-conflict
  }
}

Outcome transpose(void (*kernel)(const float*, float*)) {
  const DeviceArray<float> in(tabulate(kSide * kSide, digit));
  const DeviceArray<float> out(kSide * kSide);
  const double seconds = time_launch([&] {
    kernel<<<dim3(kSide / kTile, kSide / kTile), dim3(kTile, kRowsAtOnce)>>>(in.data(), out.data());
  });
  const auto expected =
      tabulate(kSide * kSide, [](std::size_t i) { return digit(i % kSide * kSide + i / kSide); });
  return {out.to_host() == expected, seconds, 2.0 * kSide * kSide * sizeof(float)};
}

int main(int argc, char** argv) {
  return run_variants(argc, argv,
                      {{"naive", [] { return transpose(transpose_naive); }},
                       {"tiled", [] { return transpose(transpose_tiled<0>); }},
                       {"padded", [] { return transpose(transpose_tiled<1>); }}});
}
