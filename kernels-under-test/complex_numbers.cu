// Lesson 6. A struct of two floats moves as two strided halves, unless it is aligned to its size
// or split into two arrays.
#include "gallery.cuh"

constexpr int kCount = 1 << 23;
constexpr int kBlock = 256;

template <int Alignment>
struct alignas(Alignment) Complex {
  float re;
  float im;
};

template <int Alignment>
__global__ void square_structs(const Complex<Alignment>* in, Complex<Alignment>* out) {
  const Complex<Alignment> z = in[thread_index()];                     // fault: uncoalesced-global
  out[thread_index()] = {z.re * z.re - z.im * z.im, 2 * z.re * z.im};  // fault: uncoalesced-global
}

// All real parts come first, then all imaginary ones.
__global__ void square_arrays(const float* in, float* out) {
  const unsigned i = thread_index();
  const float re = in[i];
  const float im = in[kCount + i];
  out[i] = re * re - im * im;
  out[kCount + i] = 2 * re * im;
}

// Number i has its parts at i * step, and `apart` floats further on.
template <class Element>
Outcome square(void (*kernel)(const Element*, Element*), std::size_t step, std::size_t apart) {
  auto values = tabulate(2 * kCount, digit);
  const DeviceArray<float> in(values);
  const DeviceArray<float> out(values.size());
  const double seconds = time_launch([&] {
    kernel<<<kCount / kBlock, kBlock>>>(reinterpret_cast<Element*>(in.data()),
                                        reinterpret_cast<Element*>(out.data()));
  });
  for (std::size_t i = 0; i < kCount * step; i += step) {
    const float re = values[i];
    const float im = values[i + apart];
    values[i] = re * re - im * im;
    values[i + apart] = 2 * re * im;
  }
  return {out.to_host() == values, seconds, 4.0 * kCount * sizeof(float)};
}

int main(int argc, char** argv) {
  return run_variants(argc, argv,
                      {{"unaligned", [] { return square(square_structs<4>, 2, 1); }},
                       {"aligned", [] { return square(square_structs<8>, 2, 1); }},
                       {"split", [] { return square(square_arrays, 1, kCount); }}});
}
