// Many launches, timed by the program itself. The benchmarks run these too.
#include "tests/collector/scenarios/scenario.h"

namespace gprof::scenarios {
namespace {

template <class Work>
void timed(const Work& work) {
  check(cuCtxSynchronize());
  const auto start = std::chrono::steady_clock::now();
  work();
  check(cuCtxSynchronize());
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  std::fprintf(stderr, "seconds %f\n", took.count());
}

SCENARIO(floods) {  // THREADS LAUNCHES_EACH
  start_cuda();
  launch("empty", {});
  timed([&] {
    std::vector<std::jthread> threads(std::stoi(arguments.at(0)));
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        use_cuda_on_this_thread();
        const Shape shape{1, 1, new_stream()};
        for (long left = std::stol(arguments.at(1)); left > 0; --left) launch("empty", shape);
      });
    }
  });
  report_peak_memory();
}

// Each launch copies 128 MiB in very many short blocks, where tracing costs most.
SCENARIO(copies_in_kernels) {  // LAUNCHES
  start_cuda();
  constexpr unsigned kThreads = 1 << 25;
  const CUdeviceptr in = zeros(kThreads);
  const CUdeviceptr out = zeros(kThreads);
  const auto copy = [&] { launch("read_strided", {kThreads / 256, 256}, in, out, 1); };
  copy();
  timed([&] {
    for (int left = std::stoi(arguments.at(0)); left > 0; --left) copy();
  });
}

}  // namespace
}  // namespace gprof::scenarios
