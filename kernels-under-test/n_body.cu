// Lesson 10. The pull on each body in many small star clusters. Going round the cluster from one's
// own place looks harmless, but each lane then reads another struct. From a tile, all read the
// same.
#include "gallery.cuh"

constexpr int kClusters = 1024;
constexpr int kBodies = 512;  // in each
constexpr int kBlock = 256;
constexpr int kFlopsInPair = 19;

struct Body {
  float x, y, z, mass;
};

// Softening also makes a body's pull on itself zero.
__host__ __device__ void add_pull(const Body& on, const Body& from, float3& pull) {
  const float3 d = {from.x - on.x, from.y - on.y, from.z - on.z};
  const float inverse = rsqrtf(d.x * d.x + d.y * d.y + d.z * d.z + 1);
  const float strength = from.mass * inverse * inverse * inverse;
  pull = {pull.x + strength * d.x, pull.y + strength * d.y, pull.z + strength * d.z};
}

__global__ void pull_from_global(const Body* bodies, float* out) {
  const Body* cluster = bodies + blockIdx.y * kBodies;
  const Body own = cluster[thread_index()];
  float3 pull = {};
  for (unsigned step = 1; step < kBodies; ++step) {
    const Body other = cluster[(thread_index() + step) % kBodies];  // fault: uncoalesced-global
    add_pull(own, other, pull);
  }
  out[blockIdx.y * kBodies + thread_index()] = pull.x + pull.y + pull.z;
}

__global__ void pull_from_tiles(const Body* bodies, float* out) {
  __shared__ float4 tile[kBlock];
  const auto* cluster = reinterpret_cast<const float4*>(bodies) + blockIdx.y * kBodies;
  const float4 own = cluster[thread_index()];
  float3 pull = {};
  for (int first = 0; first < kBodies; first += kBlock) {
    tile[threadIdx.x] = cluster[first + threadIdx.x];
    __syncthreads();
    for (const float4 other : tile) {
      add_pull({own.x, own.y, own.z, own.w}, {other.x, other.y, other.z, other.w}, pull);
    }
    __syncthreads();
  }
  out[blockIdx.y * kBodies + thread_index()] = pull.x + pull.y + pull.z;
}

Outcome attract(void (*kernel)(const Body*, float*)) {
  const auto host_bodies = tabulate(kClusters * kBodies, [](std::size_t i) {
    return Body{digit(i), digit(i / 11), digit(i / 121), 1 + digit(i / 3)};
  });
  const DeviceArray<Body> bodies(host_bodies);
  const DeviceArray<float> out(host_bodies.size());
  const double seconds = time_launch(
      [&] { kernel<<<dim3(kBodies / kBlock, kClusters), kBlock>>>(bodies.data(), out.data()); });
  const std::vector<float> pulls = out.to_host();
  bool right = true;
  for (int i = 0; i < kClusters * kBodies; i += 97) {  // a sample: the CPU would take seconds
    float3 pull = {};
    for (int j = 0; j < kBodies; ++j)
      add_pull(host_bodies[i], host_bodies[i - i % kBodies + j], pull);
    right &= is_close(pulls[i], pull.x + pull.y + pull.z);
  }
  return {right, seconds, double{kFlopsInPair} * kClusters * kBodies * kBodies, "GFLOPS"};
}

int main(int argc, char** argv) {
  return run_variants(argc, argv,
                      {{"global", [] { return attract(pull_from_global); }},
                       {"tiled", [] { return attract(pull_from_tiles); }}});
}
