// What a user might make of the scenarios' kernel `third`. The stand-in has a twin of each.

__device__ unsigned place() {
  return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void third_in_order(const float* in, float* out) {
  out[place()] = in[place()] / 3;
}

__global__ void third_by_product(const float* in, float* out) {
  out[place()] = in[place()] * (1.0F / 3);
}

__global__ void third_roughly(const float* in, float* out) {
  out[place()] = in[place()] * 0.333F;
}

__global__ void third_of_even(const float* in, float* out) {
  if (place() % 2 == 0) out[place()] = in[place()] / 3;
}

__global__ void third_faults(const float* /*in*/, float* /*out*/) {
  __trap();
}

// For some ten seconds.
__global__ void third_hangs(const float* /*in*/, float* /*out*/) {
  for (int i = 0; i < 10'000; ++i) __nanosleep(1'000'000);
}
