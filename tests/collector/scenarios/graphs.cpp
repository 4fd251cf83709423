// Graphs and stream capture.
#include <cudaProfiler.h>
#include <nvtx3/nvToolsExt.h>

#include "tests/collector/scenarios/scenario.h"

namespace gprof::scenarios {
namespace {

void run(CUgraphExec graph, CUstream stream, long times) {
  for (long i = 0; i < times; ++i) check(cuGraphLaunch(graph, stream));
}

SCENARIO(graph) {  // LAUNCHES_BEFORE_UPDATE LAUNCHES_AFTER
  start_cuda();
  constexpr unsigned kThreads = 1 << 16;
  const CUdeviceptr values = zeros();
  const CUdeviceptr other_values = zeros();
  const CUdeviceptr in = zeros(kThreads);
  const CUdeviceptr out = zeros(kThreads);
  CUstream stream = new_stream();
  const auto make = [&](CUdeviceptr target) {
    return capture(stream, [&] {
      check(cuMemsetD32Async(in, 0, kThreads, stream));
      add_one(target, 2, stream);
      check(cuMemcpyDtoDAsync(in, target, kCount * sizeof(int), stream));
      launch("read_strided", {kThreads / 256, 256, stream}, in, out, 8);
    });
  };
  CUgraphExec executable = instantiate(make(values));
  nvtxRangePushA("replays");
  run(executable, stream, std::stoi(arguments.at(0)));
  CUgraphExecUpdateResultInfo outcome{};
  check(cuGraphExecUpdate(executable, make(other_values), &outcome));
  run(executable, stream, std::stoi(arguments.at(1)));
  nvtxRangePop();
  print_sum(values);
  print_sum(other_values);
}

// Two launches are recorded, and three more are not.
SCENARIO(graph_runs_on) {  // waits|hurries
  start_cuda();
  const CUdeviceptr scratch = zeros(1 << 20);
  CUstream stream = new_stream();
  CUgraphExec executable = instantiate(capture(stream, [&] {
    launch("churn", {1024, 256, stream}, scratch, 2'000'000);
  }));
  check(cuProfilerStart());
  run(executable, stream, 2);
  if (arguments.at(0) == "waits") check(cuStreamSynchronize(stream));
  check(cuProfilerStop());
  run(executable, stream, 3);
  check(cuStreamSynchronize(stream));
}

// The update changes nothing but a scalar.
SCENARIO(graph_turns_strided) {
  start_cuda();
  constexpr unsigned kThreads = 1 << 22;
  const CUdeviceptr in = zeros(kThreads);
  const CUdeviceptr out = zeros(kThreads);
  CUstream stream = new_stream();
  const auto make = [&](int stride) {
    return capture(stream, [&] {
      launch("read_strided", {kThreads / 256, 256, stream}, in, out, stride);
    });
  };
  CUgraphExec executable = instantiate(make(1));
  run(executable, stream, 2);
  CUgraphExecUpdateResultInfo outcome{};
  check(cuGraphExecUpdate(executable, make(8), &outcome));
  run(executable, stream, 20);
  print_sum(out);
}

SCENARIO(graph_beside_kernel) {
  start_cuda();
  const CUdeviceptr values = zeros();
  CUstream stream = new_stream();
  run(instantiate(capture(stream, [&] { add_one(values, 1, stream); })), stream, 1);
  check(cuCtxSynchronize());
  launch("churn", {}, values, 100'000);
  print_sum(values);
}

SCENARIO(prefers_caches_after_a_graph) {  // the last kernel before it: empty or churn
  start_cuda();
  const CUdeviceptr values = zeros();
  check(cuFuncSetCacheConfig(kernel("churn"), CU_FUNC_CACHE_PREFER_L1));
  check(cuFuncSetAttribute(kernel("add_one"), CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                           CU_SHAREDMEM_CARVEOUT_MAX_L1));
  if (arguments.at(0) == "churn") launch("churn", {}, values, 1);
  if (arguments.at(0) == "empty") launch("empty", {});
  CUstream stream = new_stream();
  instantiate(capture(stream, [&] { launch("empty", {1, 1, stream}); }));
  launch("empty", {1, 32});
  launch("churn", {1, 32}, values, 1);
  add_one(values, 1, nullptr, 32);
  check(cuCtxSynchronize());
}

// Blocks have 16 threads before a change, and 32 after it.
SCENARIO(changes_caches) {  // [after_graph]
  start_cuda();
  const CUdeviceptr values = zeros();
  CUstream stream = new_stream();
  if (!arguments.empty()) instantiate(capture(stream, [&] { launch("empty", {1, 1, stream}); }));
  launch("churn", {1, 16}, values, 1);
  check(cuFuncSetCacheConfig(kernel("churn"), CU_FUNC_CACHE_PREFER_L1));
  launch("churn", {1, 32}, values, 1);
  add_one(values, 1, nullptr, 16);
  check(cuFuncSetAttribute(kernel("add_one"), CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                           CU_SHAREDMEM_CARVEOUT_MAX_L1));
  add_one(values, 1, nullptr, 32);
  check(cuCtxSynchronize());
}

SCENARIO(graph_that_waits) {
  start_cuda();
  const CUdeviceptr values = zeros();
  const CUdeviceptr flag = zeros();
  CUstream stream = new_stream();
  CUstream other = new_stream();
  CUgraphExec executable = instantiate(capture(stream, [&] {
    launch("wait_for_flag", {1, 1, stream}, values, flag, 1);
    launch("raise_flag", {1, 1, stream}, flag, 0);
  }));
  for (int round = 0; round < 3; ++round) {
    run(executable, stream, 1);
    launch("raise_flag", {1, 1, other}, flag, 1);
    check(cuCtxSynchronize());
  }
  print_sum(values);
}

SCENARIO(graph_that_prints) {
  start_cuda();
  const CUdeviceptr values = zeros();
  CUstream stream = new_stream();
  run(instantiate(capture(stream, [&] { launch("say", {1, 1, stream}, 1); })), stream, 1);
  add_one(values);
  print("host");
  print_sum(values);
}

SCENARIO(launches_during_capture) {
  start_cuda();
  const CUdeviceptr captured = zeros();
  const CUdeviceptr direct = zeros();
  CUstream stream = new_stream();
  CUstream other = new_stream();
  CUgraph graph = capture(stream, [&] {
    add_one(captured, 1, stream);
    add_one(direct, 3, other, 128);
    std::jthread([&] {
      use_cuda_on_this_thread();
      add_one(direct, 3, other, 64);
    }).join();
    std::this_thread::sleep_for(500ms);  // the recorder's timer must not break it either
    add_one(captured, 1, stream);
  });
  run(instantiate(graph), stream, 1);
  print_sum(captured);
  print_sum(direct);
}

// A round launches a graph of 100 kernels, then single kernels. Each part ends with the memory
// used.
SCENARIO(floods_graphs) {  // PARTS ROUNDS_EACH SINGLE_KERNELS
  start_cuda();
  const CUdeviceptr values = zeros();
  CUstream stream = new_stream();
  CUstream other = new_stream();
  CUgraphExec executable = instantiate(capture(stream, [&] {
    for (int i = 0; i < 100; ++i) launch("empty", {1, 1, stream});
  }));
  for (int part = std::stoi(arguments.at(0)); part > 0; --part) {
    for (long round = std::stol(arguments.at(1)); round > 0; --round) {
      run(executable, stream, 1);
      add_one(values, std::stoi(arguments.at(2)), other);
    }
    check(cuCtxSynchronize());
    std::size_t free = 0;
    std::size_t total = 0;
    check(cuMemGetInfo(&free, &total));
    std::fprintf(stderr, "device_kb %zu\n", (total - free) / 1024);
    report_peak_memory();
  }
  print_sum(values);
}

}  // namespace
}  // namespace gprof::scenarios
