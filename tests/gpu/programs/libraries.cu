// Thrust and cuBLAS, each call made once. Prints their results.
#include <cublas_v2.h>
#include <thrust/device_ptr.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include "kernels-under-test/example.cuh"

int main() {
  constexpr int kSide = 1024;
  constexpr int kCount = kSide * kSide;
  const DeviceArray<unsigned> keys(
      tabulate(kCount, [](std::size_t i) { return static_cast<unsigned>(i) * 2654435761U; }));
  const thrust::device_ptr<unsigned> first(keys.data());
  thrust::sort(first, first + kCount);
  thrust::inclusive_scan(first, first + kCount, first);
  std::printf("thrust %u\n", thrust::reduce(first, first + kCount));

  // It adds to its output, so a run too many would show.
  const DeviceArray<float> ones(std::vector<float>(kCount, 1));
  const DeviceArray<float> product(kCount);
  cublasHandle_t blas = nullptr;
  const float one = 1;
  cublasCreate(&blas);
  cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, kSide, kSide, kSide, &one, ones.data(), kSide,
              ones.data(), kSide, &one, product.data(), kSide);
  return verify("cublas", product, std::vector<float>(kCount, kSide)) ? 0 : 1;
}
