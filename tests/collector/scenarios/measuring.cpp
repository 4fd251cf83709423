// Programs that measuring could hang, or whose results it could change.
#include <algorithm>

#include "tests/collector/scenarios/scenario.h"

namespace gprof::scenarios {
namespace {

constexpr int kRounds = 4;

CUdeviceptr pinned_zeros() {
  void* host = nullptr;
  check(cuMemHostAlloc(&host, kCount * sizeof(int), CU_MEMHOSTALLOC_DEVICEMAP));
  std::fill_n(static_cast<int*>(host), kCount, 0);
  return reinterpret_cast<CUdeviceptr>(host);
}

CUdeviceptr zeros_in(const std::string& memory) {
  if (memory == "pinned") return pinned_zeros();
  if (memory == "pageable") return reinterpret_cast<CUdeviceptr>(new int[kCount]{});
  CUdeviceptr values = 0;
  if (memory == "managed") {
    check(cuMemAllocManaged(&values, kCount * sizeof(int), CU_MEM_ATTACH_GLOBAL));
    std::fill_n(reinterpret_cast<int*>(values), kCount, 0);
    return values;
  }
  if (memory == "pool") {
    check(cuMemAllocAsync(&values, kCount * sizeof(int), nullptr));
    check(cuMemsetD32Async(values, 0, kCount, nullptr));
    return values;
  }
  if (memory == "crowded") {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cuMemGetInfo(&free, &total));
    check(cuMemAlloc(&values, free / 10 * 8));
  }
  return zeros();
}

SCENARIO(repeat) {  // TIMES MEMORY
  start_cuda();
  const CUdeviceptr values = zeros_in(arguments.at(1));
  add_one(values, std::stoi(arguments.at(0)));
  print_sum(values);
}

SCENARIO(two_kernels) {
  start_cuda();
  const CUdeviceptr values = zeros();
  add_one(values);
  launch("churn", {}, values, 1000);
  print_sum(values);
}

SCENARIO(long_kernel) {
  start_cuda();
  const CUdeviceptr values = zeros();
  launch("churn", {}, values, 200'000'000);
  print_sum(values);
}

// The short kernels have ended long before the first.
SCENARIO(beside_long_kernel) {
  start_cuda();
  const CUdeviceptr values = zeros();
  const CUdeviceptr others = zeros();
  launch("churn", {}, others, 200'000'000);
  add_one(values, 10, new_stream());
  print_sum(values);
}

SCENARIO(invalid_launch) {
  start_cuda();
  const CUdeviceptr values = zeros();
  print(std::to_string(try_launch("add_one", {1, 4096}, values, kCount)));
  add_one(values);
  print_sum(values);
}

SCENARIO(strided_later) {
  start_cuda();
  constexpr unsigned kThreads = 1 << 24;
  const CUdeviceptr in = zeros(kThreads);
  const CUdeviceptr out = zeros(kThreads);
  for (int i = 0; i < 40; ++i) {
    launch("read_strided", {kThreads / 256, 256}, in, out, i < 10 ? 1 : 32);
    check(cuCtxSynchronize());
  }
  print_sum(out);
}

// Each round launches an ordinary kernel too, which could be captured at once if the GPU were idle.
SCENARIO(waits_for) {  // host, copy, stream or thread
  start_cuda();
  const std::string& signaller = arguments.at(0);
  const CUdeviceptr values = zeros();
  const CUdeviceptr others = zeros();
  const CUdeviceptr flag = signaller == "host" ? pinned_zeros() : zeros();
  CUstream waiting = new_stream();
  CUstream working = new_stream();
  for (int round = 1; round <= kRounds; ++round) {
    launch("wait_for_flag", {1, 1, waiting}, values, flag, round);
    add_one(others, 1, working);
    if (signaller == "host") {
      *reinterpret_cast<volatile int*>(flag) = round;
    } else if (signaller == "copy") {
      check(cuMemcpyHtoDAsync(flag, &round, sizeof round, working));
    } else if (signaller == "stream") {
      launch("raise_flag", {1, 1, working}, flag, round);
    } else {
      std::jthread([&] {
        use_cuda_on_this_thread();
        launch("raise_flag", {1, 1, working}, flag, round);
      });
    }
    check(cuCtxSynchronize());
  }
  print_sum(values);
  print_sum(others);
}

SCENARIO(blocks_meet) {  // cooperative or plain
  start_cuda();
  int sms = 0;
  check(cuDeviceGetAttribute(&sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
  const unsigned blocks = 4 * sms;
  CUdeviceptr arrivals = zeros();
  for (int round = 1; round <= kRounds; ++round) {
    int total = static_cast<int>(blocks) * round;
    std::array<void*, 2> pointers = {&arrivals, &total};
    check(arguments.at(0) == "cooperative"
              ? cuLaunchCooperativeKernel(kernel("meet"), blocks, 1, 1, 256, 1, 1, 0, nullptr,
                                          pointers.data())
              : try_launch("meet", {blocks, 256}, arrivals, total));
  }
  check(cuCtxSynchronize());
  print("met");
}

SCENARIO(prints) {
  start_cuda();
  const CUdeviceptr values = zeros();
  for (int round = 1; round <= kRounds; ++round) {
    launch("say", {}, round);
    add_one(values);
    print("host " + std::to_string(round));
    check(cuCtxSynchronize());
    std::fflush(stdout);
  }
  print_sum(values);
}

// Each thread has a shape of its own, so that one counted into another would show.
SCENARIO(threads) {  // THREADS TIMES
  start_cuda();
  std::vector<CUdeviceptr> values(std::stoi(arguments.at(0)));
  std::ranges::generate(values, [] { return zeros(); });
  {
    std::vector<std::jthread> threads;
    for (std::size_t i = 0; i < values.size(); ++i) {
      threads.emplace_back([&, i] {
        use_cuda_on_this_thread();
        add_one(values[i], std::stoi(arguments.at(1)), new_stream(), 256 >> (i % 4));
      });
    }
  }
  for (const CUdeviceptr each : values) print_sum(each);
}

// Threads that launch now and then arrive at every moment of the main thread's captures.
SCENARIO(sporadic_threads) {  // THREADS TIMES
  start_cuda();
  const CUdeviceptr values = zeros();
  const CUdeviceptr others = zeros();
  {
    std::vector<std::jthread> threads(std::stoi(arguments.at(0)));
    for (std::size_t i = 0; i < threads.size(); ++i) {
      threads[i] = std::jthread([&, pause = 5ms + i * 700us] {
        use_cuda_on_this_thread();
        CUstream stream = new_stream();
        for (int left = std::stoi(arguments.at(1)); left > 0; --left) {
          std::this_thread::sleep_for(pause);
          launch("raise_flag", {1, 1, stream}, others, 1);
        }
      });
    }
    for (unsigned block = 32; block <= 256; block *= 2) {
      for (int i = 0; i < 3; ++i) {
        std::this_thread::sleep_for(10ms);
        add_one(values, 1, nullptr, block);
        std::this_thread::sleep_for(10ms);
        launch("empty", {1, block});
      }
    }
  }
  print_sum(values);
}

}  // namespace
}  // namespace gprof::scenarios
