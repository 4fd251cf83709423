// Lesson 14. The same 2,000 steps, driven by the host in ways that keep the GPU waiting.
#include "gallery.cuh"

constexpr int kSteps = 2000;
constexpr int kCount = 1 << 22;
constexpr int kBlock = 256;

__global__ void advance(float* values, int steps) {
  float value = values[thread_index()];
  for (int i = 0; i < steps; ++i) value += 1;
  values[thread_index()] = value;
}

// Calls `after_step` after each launch. The array is worked through in `slices` pieces.
Outcome run(
    int launches, int slices, const std::function<void()>& after_step = [] {}) {
  const DeviceArray<float> values(kCount);
  const int slice = kCount / slices;
  advance<<<slice / kBlock, kBlock>>>(values.data(), 0);  // to warm up
  const double seconds = time_once([&] {
    for (int i = 0; i < launches * slices; ++i) {
      advance<<<slice / kBlock, kBlock>>>(values.data() + i % slices * slice, kSteps / launches);
      after_step();
    }
  });
  const std::vector<float> expected(kCount, kSteps);
  return {values.to_host() == expected, seconds, double{kCount} * kSteps, "GFLOPS"};
}

// The host looks at every page after each of 20 launches, or only at the end.
Outcome run_managed(bool looks_often) {
  constexpr int kLaunches = 20;
  float* values = nullptr;
  check(cudaMallocManaged(&values, kCount * sizeof(float)));
  std::fill_n(values, kCount, 0);
  bool right = true;
  const double seconds = time_once([&] {
    for (int launch = 1; launch <= kLaunches; ++launch) {
      advance<<<kCount / kBlock, kBlock>>>(values, kSteps / kLaunches);
      if (!looks_often && launch < kLaunches) continue;
      check(cudaDeviceSynchronize());
      const int steps = launch * (kSteps / kLaunches);
      for (int i = 0; i < kCount; i += 1024) right &= values[i] == static_cast<float>(steps);
    }
  });
  check(cudaFree(values));
  return {right, seconds, double{kCount} * kSteps, "GFLOPS"};
}

void allocate_scratch() {
  void* scratch = nullptr;
  check(cudaMalloc(&scratch, kCount * sizeof(float)));
  check(cudaFree(scratch));
}

int main(int argc, char** argv) {
  const auto synchronise = [] { check(cudaDeviceSynchronize()); };
  return run_variants(argc, argv,
                      {{"tiny_launches", [] { return run(kSteps / 500, 2048); }},
                       {"syncing", [=] { return run(kSteps, 1, synchronise); }},
                       {"allocating", [] { return run(kSteps, 1, allocate_scratch); }},
                       {"queued", [] { return run(kSteps, 1); }},
                       {"one_launch", [] { return run(1, 1); }},
                       {"thrashing", [] { return run_managed(true); }},
                       {"resident", [] { return run_managed(false); }}});
}
