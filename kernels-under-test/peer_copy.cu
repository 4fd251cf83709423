// Lesson 12, continued. Between two GPUs, data need not pass through the host. With one GPU, both
// ends are on it.
#include "gallery.cuh"

constexpr int kCount = 1 << 22;
constexpr std::size_t kBytes = kCount * sizeof(float);

Outcome copy(bool through_host) {
  int gpus = 0;
  check(cudaGetDeviceCount(&gpus));
  const int peer = gpus > 1 ? 1 : 0;
  const auto values = tabulate(kCount, digit);
  check(cudaSetDevice(peer));
  const DeviceArray<float> to(kCount);
  check(cudaSetDevice(0));
  const DeviceArray<float> from(values);

  int reachable = 0;
  check(cudaDeviceCanAccessPeer(&reachable, 0, peer));
  if (reachable != 0 && !through_host) check(cudaDeviceEnablePeerAccess(peer, 0));
  std::vector<float> staging(kCount);
  const double seconds = time_launch([&] {
    if (through_host) {
      check(cudaMemcpy(staging.data(), from.data(), kBytes, cudaMemcpyDeviceToHost));
      check(cudaMemcpy(to.data(), staging.data(), kBytes, cudaMemcpyHostToDevice));
    } else {
      check(cudaMemcpyPeer(to.data(), peer, from.data(), 0, kBytes));
    }
  });
  return {to.to_host() == values, seconds, kBytes};
}

int main(int argc, char** argv) {
  return run_variants(
      argc, argv, {{"staged", [] { return copy(true); }}, {"direct", [] { return copy(false); }}});
}
