// Managed memory that no allocation call announces.
#include "kernels-under-test/example.cuh"

__managed__ int total = 0;

__global__ void add_to_total() {
  atomicAdd(&total, 1);
}

int main() {
  add_to_total<<<4, 256>>>();
  check(cudaDeviceSynchronize());
  std::printf("sum %d\n", total);
}
