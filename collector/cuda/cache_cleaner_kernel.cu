// Reads a buffer and writes nothing, which pushes all other lines out of the L2 cache.
extern "C" __global__ void gprof_clean_cache(const uint4* buffer, unsigned count) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  const volatile unsigned* word = &buffer[index].x;
  const unsigned ignored = *word;
  static_cast<void>(ignored);
}
