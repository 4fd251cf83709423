// Work that CUPTI leaves out, or that is easily misread. Runs the case that is named, and prints
// what the program itself measures.
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <map>
#include <string>
#include <thread>

#include "kernels-under-test/example.cuh"

constexpr unsigned kBlocks = 1024;
constexpr unsigned kBlock = 256;
constexpr unsigned kWords = 1 << 22;
constexpr unsigned kRounds = 5;
constexpr unsigned kRepeats = 20;  // of a graph that launches itself

void debug_build();

__global__ void child(const unsigned* table, unsigned* sums) {
  const unsigned index = blockIdx.x * kBlock + threadIdx.x;
  unsigned sum = 1;
  for (unsigned step = 0; step < 512; ++step) {
    sum += table[(index * 8 + step * 4096) % kWords];
  }
  atomicAdd(&sums[index], sum);
}

__global__ void parent([[maybe_unused]] const unsigned* table, [[maybe_unused]] unsigned* sums) {
#ifdef __CUDACC_RDC__
  child<<<kBlocks, kBlock, 0, cudaStreamFireAndForget>>>(table, sums);
#endif
}

__global__ void relaunching(const unsigned* sums) {
  if (sums[0] % kRepeats == 0 || sums[0] > kRounds * kRepeats) return;
#ifdef __CUDACC_RDC__
  cudaGraphLaunch(cudaGetCurrentGraphExec(), cudaStreamGraphTailLaunch);
#endif
}

__global__ void spin(long long clocks) {
  for (const long long start = clock64(); clock64() - start < clocks;) {
  }
}

__global__ void producer(unsigned* sums) {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  unsigned value = sums[threadIdx.x];
  for (unsigned step = 0; step < 100'000; ++step) value = value * value + step;
  sums[threadIdx.x] = value;
}

__global__ void consumer(unsigned* sums) {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
#endif
  sums[threadIdx.x] += 1;
}

namespace {

struct Bench {
  Bench() {
    check(cudaStreamCreate(&stream));
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
  }

  template <class Work>
  cudaGraphExec_t graph_of(const Work& work, unsigned flags = 0) const {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work();
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiateWithFlags(&executable, graph, flags));
    check(cudaGraphUpload(executable, stream));
    return executable;
  }

  template <class Work>
  void time_rounds(const Work& work) const {
    for (unsigned round = 0; round < kRounds; ++round) {
      check(cudaEventRecord(start, stream));
      work();
      check(cudaEventRecord(end, stream));
      check(cudaEventSynchronize(end));
      float milliseconds = 0;
      check(cudaEventElapsedTime(&milliseconds, start, end));
      std::fprintf(stderr, "nanoseconds %.0f\n", milliseconds * 1e6);
    }
    std::printf("sum %u\n", sums.to_host()[0]);
  }

  void launch_parent() const { parent<<<4, 1, 0, stream>>>(table.data(), sums.data()); }

  DeviceArray<unsigned> table{kWords};
  DeviceArray<unsigned> sums{std::size_t{kBlocks} * kBlock};
  cudaStream_t stream = nullptr;
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
};

void children() {
  const Bench bench;
  bench.time_rounds([&] { bench.launch_parent(); });
}

// A plain graph from before it runs in between.
void children_in_graph() {
  const Bench bench;
  const DeviceArray<unsigned> spare(1);
  cudaGraphExec_t plain =
      bench.graph_of([&] { consumer<<<1, 1, 0, bench.stream>>>(spare.data()); });
  cudaGraphExec_t graph = bench.graph_of([&] {
    bench.launch_parent();
    consumer<<<1, 1, 0, bench.stream>>>(bench.sums.data());
  });
  check(cudaGraphLaunch(plain, bench.stream));
  bench.time_rounds([&] { check(cudaGraphLaunch(graph, bench.stream)); });
  check(cudaGraphLaunch(plain, bench.stream));
  check(cudaDeviceSynchronize());
}

// Most of its time is the copy's.
void children_in_graph_after_a_copy() {
  constexpr std::size_t kBytes = 512 << 20;
  const Bench bench;
  const DeviceArray<char> copied(kBytes);
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, kBytes));
  cudaGraphExec_t graph = bench.graph_of([&] {
    check(cudaMemcpyAsync(copied.data(), pinned, kBytes, cudaMemcpyDefault, bench.stream));
    bench.launch_parent();
    consumer<<<1, 1, 0, bench.stream>>>(bench.sums.data());
  });
  bench.time_rounds([&] { check(cudaGraphLaunch(graph, bench.stream)); });
  check(cudaFreeHost(pinned));
}

// Many launches, while another thread launches.
void children_in_graph_beside_a_thread() {
  const Bench bench;
  const DeviceArray<unsigned> spare(1);
  cudaGraphExec_t graph = bench.graph_of([&] { bench.launch_parent(); });
  std::atomic<bool> is_done = false;
  unsigned launches = 0;
  std::thread beside([&] {
    for (; !is_done; ++launches) {
      consumer<<<1, 1, 0, cudaStreamPerThread>>>(spare.data());
      check(cudaStreamSynchronize(cudaStreamPerThread));
    }
  });
  for (unsigned round = 0; round < 200; ++round) {
    check(cudaGraphLaunch(graph, bench.stream));
    check(cudaStreamSynchronize(bench.stream));
  }
  is_done = true;
  beside.join();
  std::fprintf(stderr, "launches %u\n", launches);
}

enum class Hang : std::uint8_t { kInKernel, kBeforeGraph, kInGraph };

// It is killed in a kernel of some seconds, after 5 launches of the graph and 20 of `consumer`.
template <Hang kHang>
void children_in_graph_until_killed() {
  const Bench bench;
  const auto hang = [&] { spin<<<1, 1, 0, bench.stream>>>(10'000'000'000); };
  const auto consume = [&] { consumer<<<1, 1, 0, bench.stream>>>(bench.sums.data()); };
  cudaGraphExec_t graph = bench.graph_of([&] { bench.launch_parent(); });
  cudaGraphExec_t hanging = bench.graph_of([&] {
    bench.launch_parent();
    hang();
  });
  // Loading them later would wait for the graphs.
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(spin)));
  check(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(consumer)));
  for (unsigned round = 0; round < kRounds; ++round) check(cudaGraphLaunch(graph, bench.stream));
  for (unsigned launch = 0; launch < 20; ++launch) consume();
  if (kHang == Hang::kInGraph) {
    check(cudaStreamSynchronize(bench.stream));
    check(cudaGraphLaunch(hanging, bench.stream));
  } else {
    hang();
    if (kHang == Hang::kBeforeGraph) check(cudaGraphLaunch(graph, bench.stream));
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(1100));
  std::raise(SIGKILL);
}

void tail_launches() {
  const Bench bench;
  cudaGraphExec_t graph = bench.graph_of(
      [&] {
        child<<<kBlocks, kBlock, 0, bench.stream>>>(bench.table.data(), bench.sums.data());
        relaunching<<<1, 1, 0, bench.stream>>>(bench.sums.data());
      },
      cudaGraphInstantiateFlagDeviceLaunch);
  bench.time_rounds([&] { check(cudaGraphLaunch(graph, bench.stream)); });
}

template <int kIsEarly>
void dependent_launches() {
  const Bench bench;
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = kIsEarly;
  const cudaLaunchConfig_t config{1, kBlock, 0, bench.stream, &early, 1};
  for (unsigned launch = 0; launch < 20; ++launch) {
    producer<<<1, kBlock, 0, bench.stream>>>(bench.sums.data());
    check(cudaLaunchKernelEx(&config, consumer, bench.sums.data()));
  }
  check(cudaDeviceSynchronize());
}

// 256 MiB in a graph, which are given back before 128 MiB are allocated.
void graph_memory() {
  const Bench bench;
  cudaGraphExec_t graph = bench.graph_of([&] {
    unsigned* words = nullptr;
    check(cudaMallocAsync(&words, 256 << 20, bench.stream));
    consumer<<<1, 1, 0, bench.stream>>>(words);
    check(cudaFreeAsync(words, bench.stream));
  });
  bench.time_rounds([&] { check(cudaGraphLaunch(graph, bench.stream)); });
  check(cudaGraphExecDestroy(graph));
  check(cudaDeviceGraphMemTrim(0));
  const DeviceArray<char> later(128 << 20);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> cases = {
      {"children", children},
      {"children_in_graph", children_in_graph},
      {"after_a_copy", children_in_graph_after_a_copy},
      {"tail_launches", tail_launches},
      {"early", dependent_launches<1>},
      {"late", dependent_launches<0>},
      {"graph_memory", graph_memory},
      {"debug_build", debug_build},
      {"beside", children_in_graph_beside_a_thread},
      {"hangs", children_in_graph_until_killed<Hang::kInKernel>},
      {"queues", children_in_graph_until_killed<Hang::kBeforeGraph>},
      {"graph_hangs", children_in_graph_until_killed<Hang::kInGraph>}};
  if (argc != 2) return 2;
  cases.at(argv[1])();
}
