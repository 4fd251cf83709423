// Lesson 6. An echo filter on complex samples. A struct of two floats is loaded as two strided
// halves, unless it is aligned to its size or split into two arrays.
#include "gallery.cuh"

constexpr int kCount = 1 << 22;
constexpr int kEchoes = 16;
constexpr int kDelay = 32;
constexpr int kSamples = kCount + kEchoes * kDelay;
constexpr int kBlock = 256;

template <int Alignment>
struct alignas(Alignment) Complex {
  float re;
  float im;
};

// Turns the sum by a quarter, and adds a sample.
__host__ __device__ float2 add_echo(float2 sum, float re, float im) {
  return {re - sum.y, im + sum.x};
}

template <int Alignment>
__global__ void filter_structs(const Complex<Alignment>* in, float* power) {
  float2 sum = {};
  for (int echo = 0; echo < kEchoes; ++echo) {
    const Complex<Alignment> z = in[thread_index() + echo * kDelay];  // fault: uncoalesced-global
    sum = add_echo(sum, z.re, z.im);
  }
  power[thread_index()] = sum.x * sum.x + sum.y * sum.y;
}

// All real parts come first, then all imaginary ones.
__global__ void filter_arrays(const float* in, float* power) {
  float2 sum = {};
  for (int echo = 0; echo < kEchoes; ++echo) {
    const float* re = in + thread_index() + echo * kDelay;
    sum = add_echo(sum, re[0], re[kSamples]);
  }
  power[thread_index()] = sum.x * sum.x + sum.y * sum.y;
}

// Sample i has its parts at i * step, and `apart` floats further on.
template <class Element>
Outcome filter(void (*kernel)(const Element*, float*), std::size_t step, std::size_t apart) {
  const auto values = tabulate(2 * kSamples, digit);
  const DeviceArray<float> in(values);
  const DeviceArray<float> power(kCount);
  const double seconds = time_launch([&] {
    kernel<<<kCount / kBlock, kBlock>>>(reinterpret_cast<Element*>(in.data()), power.data());
  });
  const auto expected = tabulate(kCount, [&](std::size_t i) {
    float2 sum = {};
    for (int echo = 0; echo < kEchoes; ++echo) {
      const float* re = &values[(i + echo * kDelay) * step];
      sum = add_echo(sum, re[0], re[apart]);
    }
    return sum.x * sum.x + sum.y * sum.y;
  });
  return {power.to_host() == expected, seconds, 3.0 * kCount * sizeof(float)};
}

int main(int argc, char** argv) {
  return run_variants(argc, argv,
                      {{"unaligned", [] { return filter(filter_structs<4>, 2, 1); }},
                       {"aligned", [] { return filter(filter_structs<8>, 2, 1); }},
                       {"split", [] { return filter(filter_arrays, 1, kSamples); }}});
}
