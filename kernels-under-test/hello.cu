// Lesson 11, continued. A launch only queues the kernel. A program that ends without waiting for it
// may never see its output. Run this with `wait` or with `leave`.
#include <string_view>

#include "example.cuh"

__global__ void greet() {
  printf("Hello from thread %u\n", threadIdx.x);
}

int main(int argc, char** argv) {
  greet<<<1, 2>>>();
  check(cudaGetLastError());
  if (argc > 1 && std::string_view(argv[1]) == "wait") check(cudaDeviceSynchronize());
}
