// What the cases share. Most gather from a table, at places that depend on the thing under test,
// so that a replay which lacks that thing counts other sectors.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "kernels-under-test/example.cuh"

constexpr unsigned kBlocks = 64;  // few enough to be resident together
constexpr unsigned kBlock = 256;
constexpr unsigned kThreads = kBlocks * kBlock;
constexpr unsigned kWarp = 32;
constexpr unsigned kStride = 8;  // a sector for each lane
constexpr std::size_t kIndexBytes = kThreads * sizeof(unsigned);

enum class Outcome { kWrong, kCorrect, kUnsupported };
using Cases = std::map<std::string, Outcome (*)()>;

Cases memory_cases();
Cases launch_cases();
Cases graph_cases();
Cases lane_cases();
Cases size_cases();

inline Outcome correct_if(bool right) {
  return right ? Outcome::kCorrect : Outcome::kWrong;
}

inline int device_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, 0));
  return value;
}

inline std::vector<unsigned> multiples_of(unsigned factor, std::size_t count = kThreads) {
  return tabulate(count, [&](std::size_t i) { return static_cast<unsigned>(i * factor); });
}

inline __device__ unsigned thread_index() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

struct Gather {
  const unsigned* table;
  unsigned* sums;

  // It adds, so that a launch which ran twice would show.
  __device__ void from(unsigned index) const { sums[thread_index()] += table[index]; }
};

// The table holds its own indices.
class GatherArrays {
 public:
  GatherArrays() { check(cudaDeviceSynchronize()); }

  Gather gather() const { return {table_.data(), sums_.data()}; }

  std::vector<unsigned> sums() const {
    check(cudaDeviceSynchronize());
    return sums_.to_host();
  }

  Outcome after(unsigned launches, unsigned stride = kStride) const {
    return correct_if(sums() == multiples_of(launches * stride));
  }

 private:
  DeviceArray<unsigned> table_{multiples_of(1, kThreads* kStride)};
  DeviceArray<unsigned> sums_{kThreads};
};
