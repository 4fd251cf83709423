// Programs whose launches are hard to capture, or to tell apart.

#include <cudaProfiler.h>

#include <csignal>
#include <cstdio>
#include <numeric>

#include "tests/collector/scenarios/scenario.h"

namespace gprof::scenarios {
namespace {

constexpr unsigned kWideThreads = 1 << 22;
constexpr Shape kWide = {kWideThreads / 256, 256};

void set_indices(CUdeviceptr indices, int count, int stride) {
  std::vector<int> host(count);
  for (int i = 0; i < count; ++i) host[i] = static_cast<int>(std::int64_t{i} * stride % count);
  check(cuMemcpyHtoDAsync(indices, host.data(), count * sizeof(int), nullptr));
  check(cuCtxSynchronize());
}

template <class Work>
void time_with_events(const Work& work) {
  std::array<CUevent, 2> events{};
  for (CUevent& event : events) check(cuEventCreate(&event, 0));
  check(cuEventRecord(events[0], nullptr));
  work();
  check(cuEventRecord(events[1], nullptr));
  check(cuCtxSynchronize());
  float milliseconds = 0;
  check(cuEventElapsedTime(&milliseconds, events[0], events[1]));
  std::fprintf(stderr, "elapsed_us %f\n", milliseconds * 1e3);
}

SCENARIO(through_a_table) {
  start_cuda();
  const CUdeviceptr values = zeros();
  const CUdeviceptr table = zeros();
  check(cuMemcpyHtoDAsync(table, &values, sizeof values, nullptr));
  launch("add_through", {4, 256}, table, kCount);
  print_sum(values);
}

// Of the numbers 1 to 1,024. With `stale`, the first launch is not recorded.
SCENARIO(takes_thirds) {  // fresh, stale or timed
  start_cuda();
  std::vector<float> numbers(kCount);
  std::iota(numbers.begin(), numbers.end(), 1.0F);
  const CUdeviceptr in = zeros();
  const CUdeviceptr out = zeros();
  check(cuMemcpyHtoDAsync(in, numbers.data(), kCount * sizeof(float), nullptr));
  const auto take = [&] { launch("_Z5thirdPKfPf", {4, 256}, in, out); };
  if (arguments.at(0) == "stale") take();
  check(cuProfilerStart());
  arguments.at(0) == "timed" ? time_with_events(take) : take();
  check(cuMemcpyDtoH(numbers.data(), out, kCount * sizeof(float)));
  print("third " + std::to_string(numbers[8]));
}

SCENARIO(finds_its_flag_raised) {
  start_cuda();
  const CUdeviceptr values = zeros();
  const CUdeviceptr flag = zeros();
  launch("raise_flag", {}, flag, 1);
  launch("wait_for_flag", {}, values, flag, 1);
  print_sum(values);
}

SCENARIO(three_faults) {
  start_cuda();
  const CUdeviceptr in = zeros(kWideThreads);
  const CUdeviceptr out = zeros(kWideThreads);
  launch("read_strided", kWide, in, out, 8);
  launch("read_column", kWide, out);
  launch("split_by_lane", kWide, out, 2.0F);
  check(cuCtxSynchronize());
}

SCENARIO(product) {
  count_to(1);
  launch("multiply", {1, 32}, zeros());
  check(cuCtxSynchronize());
}

SCENARIO(copies_between_barriers) {
  count_to(1);
  launch("copy_between_barriers", {1024, 128}, zeros());
  check(cuCtxSynchronize());
}

SCENARIO(reduces_with_peers) {
  count_to(1);
  launch("ncclDevKernel_AllReduce", {});
  check(cuCtxSynchronize());
}

// The costliest shape is the last.
SCENARIO(sweep) {  // SHAPES
  start_cuda();
  const CUdeviceptr values = zeros();
  const unsigned last = std::stoi(arguments.at(0));
  for (unsigned blocks = 1; blocks <= last; ++blocks) {
    launch("churn", {blocks, 1}, values, blocks == last ? 1'000'000 : 1);
  }
  check(cuCtxSynchronize());
}

SCENARIO(warms_up) {  // ROUNDS of the second launch
  start_cuda();
  const CUdeviceptr values = zeros();
  for (const int rounds : {1, std::stoi(arguments.at(0))})
    launch("churn_widely", kWide, values, rounds);
  add_one(values, 100);
  print_sum(values);
}

SCENARIO(has_a_watchdog) {
  start_cuda();
  constexpr int kRounds = 100'000;
  const CUdeviceptr values = zeros();
  for (int i = 0; i < 3; ++i) launch("churn_guarded", {}, values, kRounds, 60LL * kRounds);
  print_sum(values);
}

// The arguments stay the same.
SCENARIO(indices_change) {
  start_cuda();
  const CUdeviceptr values = zeros(kWideThreads);
  const CUdeviceptr indices = zeros(kWideThreads);
  for (int i = 0; i < 40; ++i) {
    if (i < 2) set_indices(indices, kWideThreads, i == 0 ? 1 : 1032);
    launch("read_by_index", kWide, values, indices, kWideThreads);
    check(cuCtxSynchronize());
  }
}

SCENARIO(counts_steps) {  // STEPS
  start_cuda();
  const CUdeviceptr flag = zeros();
  for (int step = 0; step < std::stoi(arguments.at(0)); ++step)
    launch("raise_flag", {}, flag, step);
  check(cuCtxSynchronize());
}

SCENARIO(times_itself) {  // keeps, frees, frees-other or overwrites, inside the timing
  start_cuda();
  const CUdeviceptr values = zeros(kWideThreads);
  const CUdeviceptr indices = zeros(kWideThreads);
  set_indices(indices, kWideThreads, 1032);
  const CUdeviceptr other = zeros();
  time_with_events([&] {
    for (int i = 0; i < 10; ++i) launch("read_by_index", kWide, values, indices, kWideThreads);
    if (arguments.at(0) == "frees") check(cuMemFree(indices));
    if (arguments.at(0) == "frees-other") check(cuMemFree(other));
    if (arguments.at(0) == "overwrites") check(cuMemsetD32Async(indices, 0, kWideThreads, nullptr));
  });
}

// No exit handler runs, and a timing is open to the end.
SCENARIO(is_ended_inside_a_timing) {  // laps or whole
  start_cuda();
  const CUdeviceptr in = zeros(kWideThreads);
  const CUdeviceptr out = zeros(kWideThreads);
  CUevent first = nullptr;
  for (int step = 0; step < 75; ++step) {
    if (step == 0 || arguments.at(0) == "laps") {
      check(cuEventCreate(&first, 0));
      check(cuEventRecord(first, nullptr));
    }
    time_with_events([&] { launch("read_strided", kWide, in, out, 8); });
    std::this_thread::sleep_for(20ms);
  }
  std::raise(SIGTERM);
}

// Its two ints together look like an address on the stack.
SCENARIO(has_scalars_like_an_address) {
  start_cuda();
  const CUdeviceptr values = zeros();
  for (const long long low : {1, 2}) {
    for (int i = 0; i < 4; ++i) launch("churn_guarded", {}, values, 1000, 32768LL << 32 | low);
  }
  check(cuCtxSynchronize());
}

// Two long kernels that should run side by side.
SCENARIO(overlaps) {
  start_cuda();
  const std::array values = {zeros(), zeros()};
  const std::array streams = {new_stream(), new_stream()};
  for (unsigned i = 0; i < 2; ++i) launch("churn", {1, i + 1, streams[i]}, values[i], 10'000'000);
  check(cuCtxSynchronize());
}

SCENARIO(has_much_memory) {  // MIB, and strided or indexed
  start_cuda();
  const int count = std::stoi(arguments.at(0)) << 18;
  const CUdeviceptr values = zeros(count);
  const CUdeviceptr indices = zeros(count);
  set_indices(indices, count, 1032);
  const Shape shape{static_cast<unsigned>(count) / 256, 256};
  if (arguments.at(1) == "strided") launch("read_strided", shape, indices, values, 8);
  if (arguments.at(1) == "indexed") launch("read_by_index", shape, values, indices, count);
  check(cuCtxSynchronize());
}

SCENARIO(faults_unnoticed) {
  start_cuda();
  const CUdeviceptr values = zeros();
  add_one(values, 5);
  try_launch("fault", {});
  try_launch("churn", {}, values, 1);
}

// It works until a signal ends it, as a server does.
SCENARIO(serves) {
  start_cuda();
  const CUdeviceptr in = zeros(kWideThreads);
  const CUdeviceptr out = zeros(kWideThreads);
  for (int round = 0; round < 3000; ++round) {
    launch("read_strided", kWide, in, out, 8);
    check(cuCtxSynchronize());
    if (round == 20) print("serving");
    std::this_thread::sleep_for(20ms);
  }
}

}  // namespace
}  // namespace gprof::scenarios
