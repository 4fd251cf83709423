// Lesson 2. Shared memory has 32 banks. Lanes that read at a stride of N words conflict
// gcd(N, 32) ways, so every odd stride is free.
#include "gallery.cuh"

constexpr int kBlocks = 4096;
constexpr int kBlock = 256;
constexpr int kReads = 64;
constexpr int kWidestStride = 33;
constexpr int kWords = kWarp * kWidestStride + kReads;

template <int Stride>
__global__ void read_at_stride(float* out) {
  __shared__ float words[kWords];
  for (int i = threadIdx.x; i < kWords; i += kBlock) words[i] = static_cast<float>(i);
  __syncthreads();
  const volatile float* first = &words[threadIdx.x % kWarp * Stride];
  float sum = 0;
  for (int i = 0; i < kReads; ++i) sum += first[i];  // fault: bank-conflict
  out[thread_index()] = sum;
}

template <int Stride>
Outcome try_stride(const DeviceArray<float>& out) {
  const double seconds =
      time_launch([&] { read_at_stride<Stride><<<kBlocks, kBlock>>>(out.data()); });
  const auto expected = tabulate(kBlocks * kBlock, [](std::size_t i) {
    const std::size_t sum = kReads * (i % kWarp * Stride) + kReads * (kReads - 1) / 2;
    return static_cast<float>(sum);
  });
  return {out.to_host() == expected, seconds, double{kBlocks} * kBlock * kReads * sizeof(float)};
}

// Strides First, First + 2, and so on, each against stride 1. Returns their mean.
template <int First, int... Steps>
Outcome sweep(std::integer_sequence<int, Steps...> /*steps*/) {
  const DeviceArray<float> out(kBlocks * kBlock);
  Outcome mean = try_stride<1>(out);
  const double fastest = std::exchange(mean.seconds, 0);
  for (const auto& [stride, outcome] :
       {std::pair(First + 2 * Steps, try_stride<First + 2 * Steps>(out))...}) {
    std::printf("  stride %2d: %5.1fx\n", stride, outcome.seconds / fastest);
    mean.right &= outcome.right;
    mean.seconds += outcome.seconds / sizeof...(Steps);
  }
  return mean;
}

int main(int argc, char** argv) {
  constexpr auto kSixteen = std::make_integer_sequence<int, 16>();
  return run_variants(
      argc, argv,
      {{"even", [=] { return sweep<2>(kSixteen); }}, {"odd", [=] { return sweep<3>(kSixteen); }}});
}
