// Lesson 11. A first CUDA program often runs on one thread, and is slower than the CPU.
#include "gallery.cuh"

constexpr int kCount = 10'000'000;
constexpr int kBlock = 256;

__global__ void add_alone(const float* a, const float* b, float* sum) {
  for (int i = 0; i < kCount; ++i) sum[i] = a[i] + b[i];
}

__global__ void add_together(const float* a, const float* b, float* sum) {
  const unsigned i = thread_index();
  if (i < kCount) sum[i] = a[i] + b[i];
}

Outcome add(bool alone) {
  const DeviceArray<float> a(tabulate(kCount, digit));
  const DeviceArray<float> b(tabulate(kCount, [](std::size_t i) { return digit(i + 1); }));
  const DeviceArray<float> sum(kCount);
  constexpr int kBlocks = (kCount + kBlock - 1) / kBlock;
  const double seconds =
      alone
          ? time_once([&] { add_alone<<<1, 1>>>(a.data(), b.data(), sum.data()); })
          : time_launch([&] { add_together<<<kBlocks, kBlock>>>(a.data(), b.data(), sum.data()); });
  const auto expected = tabulate(kCount, [](std::size_t i) { return digit(i) + digit(i + 1); });
  return {sum.to_host() == expected, seconds, 3.0 * kCount * sizeof(float)};
}

int main(int argc, char** argv) {
  return run_variants(
      argc, argv,
      {{"one_thread", [] { return add(true); }}, {"full_grid", [] { return add(false); }}});
}
