// What every example needs: checked calls, device arrays, and a verdict on each result.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(error));
  std::exit(2);
}

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(std::size_t size) : size_(size) {
    check(cudaMalloc(&data_, size * sizeof(T)));
    check(cudaMemset(data_, 0, size * sizeof(T)));
  }
  explicit DeviceArray(const std::vector<T>& values) : size_(values.size()) {
    check(cudaMalloc(&data_, size_ * sizeof(T)));
    check(cudaMemcpy(data_, values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice));
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data_); }

  T* data() const { return data_; }

  std::vector<T> to_host() const {
    check(cudaGetLastError());
    std::vector<T> values(size_);
    check(cudaMemcpy(values.data(), data_, size_ * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  T* data_ = nullptr;
  std::size_t size_;
};

// The values of `value_at` for 0 to size - 1.
template <class Function>
auto tabulate(std::size_t size, Function value_at) {
  std::vector<decltype(value_at(0))> values(size);
  for (std::size_t i = 0; i < size; ++i) values[i] = value_at(i);
  return values;
}

template <class T>
bool verify(const char* kernel, const DeviceArray<T>& result, const std::vector<T>& expected) {
  const bool right = result.to_host() == expected;
  std::printf("%-24s %s\n", kernel, right ? "correct" : "WRONG");
  return right;
}
