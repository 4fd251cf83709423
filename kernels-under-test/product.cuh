// Times a kernel that multiplies two square matrices, and checks its result.
#pragma once

#include "gallery.cuh"

inline std::vector<double> times(const std::vector<float>& matrix,
                                 const std::vector<double>& vector) {
  std::vector<double> product(vector.size());
  const float* entry = matrix.data();
  for (double& sum : product) {
    for (const double factor : vector) sum += *entry++ * factor;
  }
  return product;
}

// Each block makes `tile` by `tile` results.
inline Outcome time_product(void (*kernel)(const float*, const float*, float*), int side, int tile,
                            dim3 block) {
  const auto host_a = tabulate(side * side, digit);
  const auto host_b = tabulate(side * side, [](std::size_t i) { return digit(i / 3); });
  const DeviceArray<float> a(host_a);
  const DeviceArray<float> b(host_b);
  const DeviceArray<float> c(side * side);
  const double seconds = time_launch(
      [&] { kernel<<<dim3(side / tile, side / tile), block>>>(a.data(), b.data(), c.data()); });
  // C x must equal A (B x), which spares the CPU a whole product.
  const auto x = tabulate(side, [](std::size_t i) { return static_cast<double>(i + 1); });
  const bool right = times(c.to_host(), x) == times(host_a, times(host_b, x));
  return {right, seconds, 2.0 * side * side * side, "GFLOPS"};
}
