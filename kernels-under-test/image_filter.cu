// Lesson 1. A CPU gives each thread a row. A GPU wants neighbouring threads on neighbouring pixels,
// and far more threads than an image has rows.
#include "gallery.cuh"

constexpr int kSide = 2048;
constexpr int kPitch = kSide + kWarp;  // room for the two pixels beyond each row's end
constexpr int kBlock = 128;

__global__ void blur_rows(const float* in, float* out) {
  const unsigned y = thread_index();
  for (unsigned x = 0; x < kSide; ++x) {
    const float* at = &in[y * kPitch + x];
    out[y * kSide + x] = (at[0] + 2 * at[1] + at[2]) / 4;  // fault: uncoalesced-global
  }
}

__global__ void blur_pixels(const float* in, float* out) {
  const unsigned x = thread_index();
  const unsigned y = blockIdx.y;
  const float* at = &in[y * kPitch + x];
  out[y * kSide + x] = (at[0] + 2 * at[1] + at[2]) / 4;
}

Outcome blur(void (*kernel)(const float*, float*), dim3 grid) {
  const DeviceArray<float> in(tabulate(kSide * kPitch, digit));
  const DeviceArray<float> out(kSide * kSide);
  const double seconds = time_launch([&] { kernel<<<grid, kBlock>>>(in.data(), out.data()); });
  const auto expected = tabulate(kSide * kSide, [](std::size_t i) {
    const std::size_t at = i / kSide * kPitch + i % kSide;
    return (digit(at) + 2 * digit(at + 1) + digit(at + 2)) / 4;
  });
  return {out.to_host() == expected, seconds, 2.0 * kSide * kSide * sizeof(float)};
}

int main(int argc, char** argv) {
  return run_variants(argc, argv,
                      {{"rows", [] { return blur(blur_rows, kSide / kBlock); }},
                       {"pixels", [] { return blur(blur_pixels, dim3(kSide / kBlock, kSide)); }}});
}
