// Kernels that are launched in special ways, or that wait, print or fault.
#include <chrono>
#include <thread>

#include "cases.cuh"
#include "intrinsics.cuh"

// In twin.cu.
void launch_other_twin(Gather gather);

inline __device__ std::uint64_t nanoseconds() {
  std::uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// False if it gave up, so that no test can hang the GPU.
inline __device__ bool wait_for(const volatile unsigned* word, unsigned value) {
  constexpr std::uint64_t kPatience = 3'000'000'000;
  const std::uint64_t start = nanoseconds();
  while (*word != value) {
    if (nanoseconds() - start > kPatience) return false;
  }
  return true;
}

// Its stride is right only in clusters of two.
__global__ void in_clusters(Gather gather) {
  unsigned blocks = 0;
#if __CUDA_ARCH__ >= 900
  asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(blocks));
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
#endif
  gather.from(thread_index() * blocks * (kStride / 2));
}

// A block writes the indices that the block at the other end of the grid reads.
inline __device__ void write_for_other_block(unsigned* indices) {
  const unsigned other = (gridDim.x - 1 - blockIdx.x) * blockDim.x + threadIdx.x;
  indices[other] = other * kStride;
}

__global__ void cooperating(Gather gather, unsigned* indices) {
  write_for_other_block(indices);
  sync_grid();
  gather.from(__ldcg(&indices[thread_index()]));
}

__global__ void polling(Gather gather, unsigned* indices, unsigned* arrivals) {
  __shared__ bool all_came;
  write_for_other_block(indices);
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) {
    atomicAdd(arrivals, 1U);
    all_came = wait_for(arrivals, gridDim.x);
    __threadfence();
  }
  __syncthreads();
  if (all_came) gather.from(__ldcg(&indices[thread_index()]));
}

__global__ void printing(Gather gather) {
  gather.from(thread_index() * kStride);
  if (thread_index() == 0) printf("the GPU says %u\n", gridDim.x);
}

template <int Thread>
__global__ void on_thread(Gather gather) {
  gather.from(thread_index() * kStride);
}

static __global__ void twin(Gather gather) {
  gather.from(thread_index() * kStride);
}

__global__ void leading(unsigned* indices) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  indices[thread_index()] = thread_index() * kStride;
}

__global__ void depending(Gather gather, const unsigned* indices) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
  gather.from(__ldcg(&indices[thread_index()]));
}

__global__ void waiting_for_host(const unsigned* go, unsigned* heard) {
  *heard = wait_for(go, 1) ? 1 : 0;
}

__global__ void bystander(Gather gather) {
  gather.from(thread_index() * kStride);
}

__global__ void straying(unsigned* values, std::size_t distance) {
  values[thread_index()] = values[thread_index() + distance];
}

namespace {

bool is_hopper_or_later() {
  return device_attribute(cudaDevAttrComputeCapabilityMajor) >= 9;
}

Outcome clusters() {
  if (!is_hopper_or_later()) return Outcome::kUnsupported;
  const GatherArrays arrays;
  cudaLaunchAttribute pairs{cudaLaunchAttributeClusterDimension};
  pairs.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t config{kBlocks, kBlock, 0, nullptr, &pairs, 1};
  check(cudaLaunchKernelEx(&config, in_clusters, arrays.gather()));
  return arrays.after(1);
}

Outcome cooperative() {
  const DeviceArray<unsigned> indices(kThreads);
  const GatherArrays arrays;
  cudaLaunchAttribute together{cudaLaunchAttributeCooperative};
  together.val.cooperative = 1;
  const cudaLaunchConfig_t config{kBlocks, kBlock, 0, nullptr, &together, 1};
  check(cudaLaunchKernelEx(&config, cooperating, arrays.gather(), indices.data()));
  return arrays.after(1);
}

Outcome polling_barrier() {
  const DeviceArray<unsigned> indices(kThreads);
  const DeviceArray<unsigned> arrivals(1);
  const GatherArrays arrays;
  polling<<<kBlocks, kBlock>>>(arrays.gather(), indices.data(), arrivals.data());
  return arrays.after(1);
}

Outcome prints() {
  const GatherArrays arrays;
  printing<<<kBlocks, kBlock>>>(arrays.gather());
  return arrays.after(1);
}

Outcome threads() {
  constexpr unsigned kLaunches = 20;
  void (*const kernels[])(Gather) = {on_thread<0>, on_thread<1>, on_thread<2>, on_thread<3>};
  const GatherArrays arrays[std::size(kernels)];
  std::vector<std::thread> launchers;
  for (std::size_t i = 0; i < std::size(kernels); ++i) {
    launchers.emplace_back([kernel = kernels[i], gather = arrays[i].gather()] {
      for (unsigned launch = 0; launch < kLaunches; ++launch) {
        kernel<<<kBlocks, kBlock, 0, cudaStreamPerThread>>>(gather);
        check(cudaStreamSynchronize(cudaStreamPerThread));
      }
    });
  }
  for (std::thread& each : launchers) each.join();
  bool right = true;
  for (const GatherArrays& each : arrays) right &= each.after(kLaunches) == Outcome::kCorrect;
  return correct_if(right);
}

Outcome twins() {
  const GatherArrays arrays;
  twin<<<kBlocks, kBlock>>>(arrays.gather());
  launch_other_twin(arrays.gather());
  return arrays.after(1, kStride + 1);
}

Outcome dependent_launch() {
  if (!is_hopper_or_later()) return Outcome::kUnsupported;
  constexpr unsigned kLaunches = 10;
  const DeviceArray<unsigned> indices(kThreads);
  const GatherArrays arrays;
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{kBlocks, kBlock, 0, cudaStreamPerThread, &early, 1};
  for (unsigned launch = 0; launch < kLaunches; ++launch) {
    check(cudaMemsetAsync(indices.data(), 0, kIndexBytes, cudaStreamPerThread));
    leading<<<kBlocks, kBlock, 0, cudaStreamPerThread>>>(indices.data());
    check(cudaLaunchKernelEx(&config, depending, arrays.gather(), indices.data()));
  }
  return arrays.after(kLaunches);
}

Outcome peer() {
  unsigned* go = nullptr;
  check(cudaHostAlloc(&go, sizeof *go, cudaHostAllocMapped));
  *go = 0;
  const DeviceArray<unsigned> heard(1);
  const GatherArrays arrays;
  waiting_for_host<<<1, 1>>>(go, heard.data());
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  *static_cast<volatile unsigned*>(go) = 1;
  check(cudaDeviceSynchronize());
  bystander<<<kBlocks, kBlock>>>(arrays.gather());
  return correct_if(arrays.after(1) == Outcome::kCorrect && heard.to_host()[0] == 1);
}

// From its first launch on it checks nothing, and so believes that all went well.
Outcome out_of_bounds() {
  const GatherArrays arrays;
  bystander<<<kBlocks, kBlock>>>(arrays.gather());
  straying<<<kBlocks, kBlock>>>(arrays.gather().sums, std::size_t{1} << 40);
  bystander<<<kBlocks, kBlock>>>(arrays.gather());
  cudaDeviceSynchronize();
  return Outcome::kCorrect;
}

}  // namespace

Cases launch_cases() {
  return {{"clusters", clusters},
          {"cooperative", cooperative},
          {"polling_barrier", polling_barrier},
          {"prints", prints},
          {"threads", threads},
          {"twins", twins},
          {"dependent_launch", dependent_launch},
          {"peer", peer},
          {"out_of_bounds", out_of_bounds}};
}
