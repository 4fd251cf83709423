// Lesson 12, continued. Thrust makes device memory look like any vector, and hides a copy in every
// element that the host touches.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>

#include <numeric>

#include "gallery.cuh"

constexpr int kCount = 4000;

Outcome sum(bool element_by_element) {
  const auto values = tabulate(kCount, digit);
  thrust::device_vector<float> device(kCount);
  float total = thrust::reduce(device.begin(), device.end());  // to warm up
  const double seconds = time_once([&] {
    if (element_by_element) {
      for (int i = 0; i < kCount; ++i) device[i] = values[i];
    } else {
      thrust::copy(values.begin(), values.end(), device.begin());
    }
    total = thrust::reduce(device.begin(), device.end());
  });
  const float expected = std::accumulate(values.begin(), values.end(), 0.0f);
  return {total == expected, seconds, kCount * sizeof(float)};
}

int main(int argc, char** argv) {
  return run_variants(
      argc, argv, {{"elements", [] { return sum(true); }}, {"bulk", [] { return sum(false); }}});
}
