// A library that runtime_cases loads and unloads.
__global__ void add_two(int* values) {
  values[blockIdx.x * blockDim.x + threadIdx.x] += 2;
}

extern "C" void run_plug_in(int* values) {
  add_two<<<4, 256>>>(values);
}
