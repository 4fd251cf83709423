// Small driver-API programs, each one hard case. They run on a GPU and on the stand-in driver.
#pragma once

#include <cuda.h>

#include <array>
#include <chrono>
#include <functional>
#include <string>
#include <thread>
#include <vector>

namespace gprof::scenarios {

using namespace std::chrono_literals;
using Arguments = std::vector<std::string>;

struct Registration {
  Registration(const char* name, void (*run)(const Arguments&));
};

#define SCENARIO(name)                                 \
  void name(const Arguments& arguments);               \
  const Registration name##_registration(#name, name); \
  void name([[maybe_unused]] const Arguments& arguments)

bool has(const Arguments& arguments, const char* word);
// A file in this program's folder.
std::string beside_program(const char* name);

// Ends the program, with exit code 3, on an error.
void check(CUresult result);
// Unbuffered, so that it keeps its place among the device's output.
void print(const std::string& line);
// To stderr: stdout must be that of a run alone.
void report_peak_memory();

// Ends the program, with exit code 4, if that takes a minute.
void wait_until(const std::function<bool()>& condition);
// The promise that is tested: work that ended this long ago is in the trace, whatever happens.
inline constexpr auto kAgeOfSavedWork = 1s;

void start_cuda();
void use_cuda_on_this_thread();
CUstream new_stream();
CUfunction kernel(const char* name);

inline constexpr int kCount = 1024;
CUdeviceptr zeros(std::size_t count = kCount);
// Waits for the GPU, and prints the sum of kCount integers.
void print_sum(CUdeviceptr values);

struct Shape {
  unsigned grid = 1;
  unsigned block = 1;
  CUstream stream = nullptr;
};

template <class... Values>
CUresult try_launch(const char* name, Shape shape, Values... values) {
  std::array<void*, sizeof...(Values) + 1> pointers = {&values...};
  return cuLaunchKernel(kernel(name), shape.grid, 1, 1, shape.block, 1, 1, 0, shape.stream,
                        pointers.data(), nullptr);
}

template <class... Values>
void launch(const char* name, Shape shape, Values... values) {
  check(try_launch(name, shape, values...));
}

inline void add_one(CUdeviceptr values, int times = 1, CUstream stream = nullptr,
                    unsigned block = 256) {
  for (int i = 0; i < times; ++i)
    launch("add_one", {kCount / block, block, stream}, values, kCount);
}

template <class Work>
CUgraph capture(CUstream stream, const Work& work) {
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  work();
  CUgraph graph = nullptr;
  check(cuStreamEndCapture(stream, &graph));
  return graph;
}

inline CUgraphExec instantiate(CUgraph graph) {
  CUgraphExec executable = nullptr;
  check(cuGraphInstantiateWithFlags(&executable, graph, 0));
  return executable;
}

// The whole of a small program that uses CUDA.
inline void count_to(int times) {
  start_cuda();
  const CUdeviceptr values = zeros();
  add_one(values, times);
  print_sum(values);
}

}  // namespace gprof::scenarios
