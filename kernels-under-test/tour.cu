// Three classic faults, each beside its fix. Every kernel is launched once, and checked.
#include "example.cuh"

constexpr int kBlock = 256;

// 1. Uncoalesced access: a kernel needs one field of each struct, and pays for all eight.

struct Particle {
  float position[3];
  float velocity[3];
  float mass;
  float charge;
};

__global__ void weigh_structs(const Particle* particles, float* weights) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  weights[i] = 10.0f * particles[i].mass;  // fault: uncoalesced-global
}

__global__ void weigh_arrays(const float* masses, float* weights) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  weights[i] = 10.0f * masses[i];
}

bool weigh() {
  constexpr int kCount = 1 << 23;
  const auto mass = [](std::size_t i) { return static_cast<float>(i % 1000); };
  const auto expected = tabulate(kCount, [&](std::size_t i) { return 10.0f * mass(i); });
  const DeviceArray<Particle> particles(tabulate(kCount, [&](std::size_t i) {
    return Particle{{}, {}, mass(i), 0};
  }));
  const DeviceArray<float> masses(tabulate(kCount, mass));
  const DeviceArray<float> slow(kCount);
  const DeviceArray<float> fast(kCount);

  weigh_structs<<<kCount / kBlock, kBlock>>>(particles.data(), slow.data());
  weigh_arrays<<<kCount / kBlock, kBlock>>>(masses.data(), fast.data());
  return verify("weigh_structs", slow, expected) & verify("weigh_arrays", fast, expected);
}

// 2. Bank conflicts: a column of a 32 x 32 tile lies in one bank. A 33rd column spreads it out.

constexpr int kSide = 4096;
constexpr int kTile = 32;
constexpr int kRowsAtOnce = 8;

__global__ void transpose_conflicting(const float* in, float* out) {
  __shared__ float tile[kTile][kTile];
  const unsigned x = blockIdx.x * kTile;
  const unsigned y = blockIdx.y * kTile;
  for (unsigned row = threadIdx.y; row < kTile; row += kRowsAtOnce) {
    tile[row][threadIdx.x] = in[(y + row) * kSide + x + threadIdx.x];
  }
  __syncthreads();
  for (unsigned row = threadIdx.y; row < kTile; row += kRowsAtOnce) {
    out[(x + row) * kSide + y + threadIdx.x] = tile[threadIdx.x][row];  // fault: bank-conflict
  }
}

__global__ void transpose_padded(const float* in, float* out) {
  __shared__ float tile[kTile][kTile + 1];
  const unsigned x = blockIdx.x * kTile;
  const unsigned y = blockIdx.y * kTile;
  for (unsigned row = threadIdx.y; row < kTile; row += kRowsAtOnce) {
    tile[row][threadIdx.x] = in[(y + row) * kSide + x + threadIdx.x];
  }
  __syncthreads();
  for (unsigned row = threadIdx.y; row < kTile; row += kRowsAtOnce) {
    out[(x + row) * kSide + y + threadIdx.x] = tile[threadIdx.x][row];
  }
}

bool transpose() {
  constexpr int kCount = kSide * kSide;
  const DeviceArray<float> in(
      tabulate(kCount, [](std::size_t i) { return static_cast<float>(i); }));
  const auto mirror = [](std::size_t i) { return i % kSide * kSide + i / kSide; };
  const auto expected = tabulate(kCount, [&](std::size_t i) { return float(mirror(i)); });
  const DeviceArray<float> slow(kCount);
  const DeviceArray<float> fast(kCount);

  const dim3 grid(kSide / kTile, kSide / kTile);
  const dim3 block(kTile, kRowsAtOnce);
  transpose_conflicting<<<grid, block>>>(in.data(), slow.data());
  transpose_padded<<<grid, block>>>(in.data(), fast.data());
  return verify("transpose_conflicting", slow, expected) &
         verify("transpose_padded", fast, expected);
}

// 3. Divergence: even and odd elements get different work, so each warp runs both, half idle.
//    With one thread for each pair, every lane has the same work.

__host__ __device__ unsigned mix_even(unsigned value, int rounds) {
  for (int i = 0; i < rounds; ++i) value = (value ^ (value >> 7)) * 0x9e3779b1U;
  return value;
}

__host__ __device__ unsigned mix_odd(unsigned value, int rounds) {
  for (int i = 0; i < rounds; ++i) value = (value + (value >> 11)) * 0x85ebca6bU + 1;
  return value;
}

__global__ void mix_divergent(unsigned* values, int rounds) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned value = values[i];
  if (i % 2 == 0) {  // fault: divergent-branch
    value = mix_even(value, rounds);
  } else {
    value = mix_odd(value, rounds);
  }
  values[i] = value;
}

__global__ void mix_in_pairs(uint2* pairs, int rounds) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const uint2 pair = pairs[i];
  pairs[i] = make_uint2(mix_even(pair.x, rounds), mix_odd(pair.y, rounds));
}

bool mix() {
  constexpr int kCount = 1 << 22;
  constexpr int kRounds = 128;
  constexpr unsigned kDistinctValues = 1024;
  const auto seeds = tabulate(kCount, [](std::size_t i) { return unsigned(i % kDistinctValues); });
  const auto mixed = tabulate(kDistinctValues, [](std::size_t i) {
    return i % 2 == 0 ? mix_even(i, kRounds) : mix_odd(i, kRounds);
  });
  const auto expected = tabulate(kCount, [&](std::size_t i) { return mixed[seeds[i]]; });
  const DeviceArray<unsigned> slow(seeds);
  const DeviceArray<unsigned> fast(seeds);

  mix_divergent<<<kCount / kBlock, kBlock>>>(slow.data(), kRounds);
  mix_in_pairs<<<kCount / 2 / kBlock, kBlock>>>(reinterpret_cast<uint2*>(fast.data()), kRounds);
  return verify("mix_divergent", slow, expected) & verify("mix_in_pairs", fast, expected);
}

int main() {
  bool right = weigh();
  right &= transpose();
  right &= mix();
  return right ? 0 : 1;
}
