// Lesson 3. The naive product lets threadIdx.x pick the row, so a warp reads down a column. The
// tiled one reads along rows, once, and reuses each value from shared memory.
#include "gallery.cuh"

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

std::vector<double> times(const std::vector<float>& matrix, const std::vector<double>& vector) {
  std::vector<double> product(kSide);
  for (int i = 0; i < kSide * kSide; ++i) product[i / kSide] += matrix[i] * vector[i % kSide];
  return product;
}

Outcome multiply(void (*kernel)(const float*, const float*, float*)) {
  const auto host_a = tabulate(kSide * kSide, digit);
  const auto host_b = tabulate(kSide * kSide, [](std::size_t i) { return digit(i / 3); });
  const DeviceArray<float> a(host_a);
  const DeviceArray<float> b(host_b);
  const DeviceArray<float> c(kSide * kSide);
  const double seconds = time_launch([&] {
    kernel<<<dim3(kSide / kTile, kSide / kTile), dim3(kTile, kTile)>>>(a.data(), b.data(),
                                                                       c.data());
  });
  // C x must equal A (B x), which spares the CPU a whole product.
  const auto x = tabulate(kSide, [](std::size_t i) { return static_cast<double>(i + 1); });
  const bool right = times(c.to_host(), x) == times(host_a, times(host_b, x));
  return {right, seconds, 2.0 * kSide * kSide * kSide, "GFLOPS"};
}

int main(int argc, char** argv) {
  return run_variants(argc, argv,
                      {{"naive", [] { return multiply(multiply_naive); }},
                       {"tiled", [] { return multiply(multiply_tiled); }}});
}
