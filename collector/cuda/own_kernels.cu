// The kernels that a replay runs around the program's own.

// Reads a buffer and writes nothing, which pushes all other lines out of the L2 cache.
extern "C" __global__ void gprof_clean_cache(const uint4* buffer, unsigned count) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;
  const volatile unsigned* word = &buffer[index].x;
  const unsigned ignored = *word;
  static_cast<void>(ignored);
}

extern "C" __global__ void gprof_idle(unsigned cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

extern "C" __global__ void gprof_add_checksum(const unsigned char* bytes, unsigned long long count,
                                              unsigned long long* checksum) {
  using Word = unsigned long long;
  const bool is_aligned = reinterpret_cast<Word>(bytes) % sizeof(Word) == 0;
  Word sum = 0;
  for (Word at = (Word{blockIdx.x} * blockDim.x + threadIdx.x) * sizeof(Word); at < count;
       at += Word{gridDim.x} * blockDim.x * sizeof(Word)) {
    Word word = 0;
    if (is_aligned && at + sizeof(Word) <= count) {
      word = *reinterpret_cast<const Word*>(bytes + at);
    } else {
      for (Word i = at; i < count && i < at + sizeof(Word); ++i) word = word << 8 | bytes[i];
    }
    word = (word ^ at) * 0x9e3779b97f4a7c15;
    sum += (word ^ word >> 32) * 0xbf58476d1ce4e5b9;
  }
  if (sum != 0) atomicAdd(checksum, sum);
}
