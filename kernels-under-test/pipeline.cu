// Lesson 12. Data goes to the GPU and back in chunks. From pageable memory each copy is slow and
// stops everything; from pinned memory, on several streams, copies and kernels run at once.
#include <thread>

#include "gallery.cuh"

constexpr int kChunks = 32;
constexpr int kChunk = 1 << 20;
constexpr std::size_t kChunkBytes = kChunk * sizeof(float);
constexpr int kBlock = 256;
constexpr int kRounds = 4000;
constexpr int kThreads = 4;

__global__ void count_up(float* values) {
  float value = values[thread_index()];
  for (int i = 0; i < kRounds; ++i) value += 1;
  values[thread_index()] = value;
}

void process(float* host, float* device, cudaStream_t stream) {
  check(cudaMemcpyAsync(device, host, kChunkBytes, cudaMemcpyHostToDevice, stream));
  count_up<<<kChunk / kBlock, kBlock, 0, stream>>>(device);
  check(cudaMemcpyAsync(host, device, kChunkBytes, cudaMemcpyDeviceToHost, stream));
}

void in_sequence(float* host, float* device) {
  for (int chunk = 0; chunk < kChunks; ++chunk) process(host + chunk * kChunk, device, nullptr);
}

void overlapped(float* host, float* device) {
  std::vector<std::thread> threads(kThreads);
  for (int first = 0; first < kThreads; ++first) {
    threads[first] = std::thread([=] {
      cudaStream_t stream = nullptr;
      check(cudaStreamCreate(&stream));
      for (int chunk = first; chunk < kChunks; chunk += kThreads) {
        process(host + chunk * kChunk, device + first * kChunk, stream);
      }
      check(cudaStreamDestroy(stream));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

Outcome run(void (*pipeline)(float*, float*), bool pinned) {
  auto values = tabulate(kChunks * kChunk, digit);
  const DeviceArray<float> device(kThreads * kChunk);
  count_up<<<kChunk / kBlock, kBlock>>>(device.data());  // to warm up
  if (pinned)
    check(cudaHostRegister(values.data(), kChunks * kChunkBytes, cudaHostRegisterDefault));
  const double seconds = time_once([&] { pipeline(values.data(), device.data()); });
  if (pinned) check(cudaHostUnregister(values.data()));
  const auto expected = tabulate(values.size(), [](std::size_t i) { return digit(i) + kRounds; });
  return {values == expected, seconds, 2.0 * kChunks * kChunkBytes};
}

int main(int argc, char** argv) {
  return run_variants(argc, argv,
                      {{"pageable", [] { return run(in_sequence, false); }},
                       {"pinned", [] { return run(in_sequence, true); }},
                       {"overlapped", [] { return run(overlapped, true); }}});
}
