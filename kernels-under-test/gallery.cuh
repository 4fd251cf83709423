// What the gallery's programs share: choosing a variant, timing it, and judging its result.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <string>
#include <utility>

#include "example.cuh"

constexpr int kWarp = 32;
constexpr unsigned kAllLanes = 0xffffffff;

inline __device__ unsigned thread_index() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

// Small whole numbers, whose sums are exact in any order.
inline float digit(std::size_t i) {
  return static_cast<float>(i * 7 % 11);
}

// Seconds until the GPU has finished `work`.
inline double time_once(const std::function<void()>& work) {
  check(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  work();
  check(cudaDeviceSynchronize());
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Seconds for one launch, after one to warm up.
inline double time_launch(const std::function<void()>& launch) {
  constexpr int kLaunches = 10;
  launch();
  return time_once([&] {
           for (int i = 0; i < kLaunches; ++i) launch();
         }) /
         kLaunches;
}

inline bool is_close(float actual, float expected) {
  return std::abs(actual - expected) <= 1e-3f * std::max(1.0f, std::abs(expected));
}

inline bool all_close(const std::vector<float>& actual, const std::vector<float>& expected) {
  return std::equal(actual.begin(), actual.end(), expected.begin(), expected.end(), is_close);
}

struct Outcome {
  bool right;
  double seconds;
  double work;  // bytes that had to move, or floating-point operations
  const char* unit = "GB/s";
};

struct Variant {
  std::string name;
  std::function<Outcome()> run;
};

// Runs the variants named on the command line, or all. Returns the exit code.
inline int run_variants(int argc, char** argv, const std::vector<Variant>& variants) {
  int ran = 0;
  bool right = true;
  for (const Variant& variant : variants) {
    if (argc > 1 && std::find(argv + 1, argv + argc, variant.name) == argv + argc) continue;
    const Outcome outcome = variant.run();
    std::printf("%-14s %-8s %10.1f us %9.2f %s\n", variant.name.c_str(),
                outcome.right ? "correct" : "WRONG", outcome.seconds * 1e6,
                outcome.work / outcome.seconds / 1e9, outcome.unit);
    right &= outcome.right;
    ++ran;
  }
  if (ran >= argc - 1) return right ? 0 : 1;
  std::fprintf(stderr, "The variants are:\n");
  for (const Variant& variant : variants) std::fprintf(stderr, "  %s\n", variant.name.c_str());
  return 2;
}
