// Lesson 9. One Jacobi step of the 19-point pressure solver that the Himeno benchmark made known.
// Nothing differs between the variants but which index threadIdx.x runs along.
#include "gallery.cuh"

constexpr int kSide = 128;         // of the interior; a block is one row of it
constexpr int kJ = kSide + kWarp;  // the distances between neighbours, with room for the halo
constexpr int kI = (kSide + 2) * kJ;
constexpr int kCells = (kSide + 2) * kI;
constexpr int kFields = 12;  // of coefficients
constexpr int kFlopsInCell = 32;

__host__ __device__ int cell(int i, int j, int k) {
  return (i + 1) * kI + (j + 1) * kJ + k + 8;  // each row starts on a sector
}

// `p` and `c` point at one cell's pressure and at its first coefficient.
__host__ __device__ float relax(const float* p, const float* c) {
  constexpr int n = kCells, I = kI, J = kJ;
  float s = c[0] * p[I] + c[n] * p[J] + c[2 * n] * p[1];             // fault: uncoalesced-global
  s += c[3 * n] * p[-I] + c[4 * n] * p[-J] + c[5 * n] * p[-1];       // fault: uncoalesced-global
  s += c[6 * n] * (p[I + J] - p[I - J] - p[J - I] + p[-I - J]);      // fault: uncoalesced-global
  s += c[7 * n] * (p[J + 1] - p[1 - J] - p[J - 1] + p[-J - 1]);      // fault: uncoalesced-global
  s += c[8 * n] * (p[I + 1] - p[1 - I] - p[I - 1] + p[-I - 1]);      // fault: uncoalesced-global
  return *p + 0.8f * ((s + c[9 * n]) * c[10 * n] - *p) * c[11 * n];  // fault: uncoalesced-global
}

__global__ void jacobi_swapped(const float* p, const float* coefficients, float* next) {
  const int at = cell(threadIdx.x, blockIdx.x, blockIdx.y);
  next[at] = relax(p + at, coefficients + at);  // fault: uncoalesced-global
}

__global__ void jacobi_right(const float* p, const float* coefficients, float* next) {
  const int at = cell(blockIdx.y, blockIdx.x, threadIdx.x);
  next[at] = relax(p + at, coefficients + at);
}

Outcome jacobi(void (*kernel)(const float*, const float*, float*)) {
  const auto host_p = tabulate(kCells, digit);
  const auto host_c = tabulate(kFields * kCells, [](std::size_t i) { return digit(i / 5) / 8; });
  const DeviceArray<float> p(host_p);
  const DeviceArray<float> c(host_c);
  const DeviceArray<float> next(kCells);
  const double seconds =
      time_launch([&] { kernel<<<dim3(kSide, kSide), kSide>>>(p.data(), c.data(), next.data()); });
  constexpr int kInterior = kSide * kSide * kSide;
  std::vector<float> expected(kCells);
  for (int i = 0; i < kInterior; ++i) {
    const int at = cell(i / kSide / kSide, i / kSide % kSide, i % kSide);
    expected[at] = relax(&host_p[at], &host_c[at]);
  }
  return {all_close(next.to_host(), expected), seconds, double{kFlopsInCell} * kInterior, "GFLOPS"};
}

int main(int argc, char** argv) {
  return run_variants(argc, argv,
                      {{"swapped", [] { return jacobi(jacobi_swapped); }},
                       {"right", [] { return jacobi(jacobi_right); }}});
}
