// Launches a graph for some seconds, whose kernels do amounts of work that arithmetic gives.
// tests/gpu/test_live_counters.py has the answers.
#include <chrono>
#include <string>

#include "kernels-under-test/example.cuh"

constexpr std::size_t kMebibyte = (1 << 20) / sizeof(float4);
constexpr int kReadingBlocks = 1024;
constexpr int kThreads = 256;
[[maybe_unused]] constexpr int kProducts = 1024;  // of each warp, into each of its four sums

__device__ void read(const float4* values, std::size_t count, float* out) {
  float sum = 0;
  for (std::size_t i = blockIdx.x * kThreads + threadIdx.x; i < count;
       i += std::size_t{kReadingBlocks} * kThreads) {
    const float4 value = __ldcg(values + i);
    sum += value.x + value.y + value.z + value.w;
  }
  if (sum != 0) *out = sum;
}

__global__ void read_256(const float4* values, float* out) {
  read(values, 256 * kMebibyte, out);
}
__global__ void read_64(const float4* values, float* out) {
  read(values, 64 * kMebibyte, out);
}
__global__ void read_2(const float4* values, float* out) {
  read(values, 2 * kMebibyte, out);
}
// It finds all of them in L2, which a replay does not.
__global__ void read_2_again(const float4* values, float* out, int times) {
  for (int time = 0; time < times; ++time) {
    read(values, 2 * kMebibyte, out);
    __syncthreads();
  }
}
__global__ void read_beside_another(const float4* values, float* out) {
  read(values, 128 * kMebibyte, out);
}

__global__ void multiply([[maybe_unused]] unsigned halves, [[maybe_unused]] float* out) {
#if __CUDA_ARCH__ >= 800
  float sums[4][4] = {};
  for (int product = 0; product < kProducts; ++product) {
    for (float* sum : sums) {
      asm volatile(
          "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %4, %4, %4}, "
          "{%4, %4}, {%0, %1, %2, %3};"
          : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
          : "r"(halves));
    }
  }
  if (const float all = sums[0][0] + sums[1][1] + sums[2][2] + sums[3][3]; all != 0) *out = all;
#endif
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  int sms = 0;
  check(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  const DeviceArray<float4> values(512 * kMebibyte);
  const DeviceArray<float> out(1);
  const float4* const first = values.data();
  cudaStream_t stream = nullptr;
  cudaStream_t side = nullptr;
  cudaEvent_t event = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaStreamCreate(&side));
  check(cudaEventCreate(&event));

  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  read_256<<<kReadingBlocks, kThreads, 0, stream>>>(first, out.data());
  multiply<<<sms, kThreads, 0, stream>>>(0, out.data());
  read_64<<<kReadingBlocks, kThreads, 0, stream>>>(first + 256 * kMebibyte, out.data());
  read_2<<<kReadingBlocks, kThreads, 0, stream>>>(first + 320 * kMebibyte, out.data());
  read_2_again<<<kReadingBlocks, kThreads, 0, stream>>>(first + 320 * kMebibyte, out.data(), 64);
  check(cudaEventRecord(event, stream));
  check(cudaStreamWaitEvent(side, event));
  for (cudaStream_t each : {stream, side})
    read_beside_another<<<kReadingBlocks, kThreads, 0, each>>>(first + 384 * kMebibyte, out.data());
  check(cudaEventRecord(event, side));
  check(cudaStreamWaitEvent(stream, event));
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiateWithFlags(&executable, graph, 0));

  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(std::stoi(argv[1]));
  while (std::chrono::steady_clock::now() < end) {
    check(cudaGraphLaunch(executable, stream));
    check(cudaStreamSynchronize(stream));
  }
  std::printf("sum %g\n", out.to_host()[0]);
}
