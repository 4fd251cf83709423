// Many launches, timed by the program itself. The benchmarks run these too.
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/collector/scenarios/scenario.h"

namespace gprof::scenarios {
namespace {

template <class Work>
double seconds_of(const Work& work) {
  check(cuCtxSynchronize());
  const auto start = std::chrono::steady_clock::now();
  work();
  check(cuCtxSynchronize());
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Work>
void timed(const Work& work) {
  std::fprintf(stderr, "seconds %f\n", seconds_of(work));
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

// For each byte on the socket, launches that many kernels and answers with the seconds they took.
SCENARIO(paced_flood) {  // LAUNCHES [after_graph] --paced SOCKET
  const int benchmark = ::socket(AF_UNIX, SOCK_STREAM, 0);
  sockaddr_un address{AF_UNIX};
  arguments.back().copy(address.sun_path, sizeof address.sun_path - 1);
  if (::connect(benchmark, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) ::_exit(3);
  start_cuda();
  const Shape shape{1, 1, new_stream()};
  if (arguments.at(1) == "after_graph") {
    CUgraphExec graph = instantiate(capture(shape.stream, [&] { launch("empty", shape); }));
    check(cuGraphLaunch(graph, shape.stream));
  }
  for (char word = 0; ::read(benchmark, &word, 1) == 1;) {
    ::dprintf(benchmark, "%f\n", seconds_of([&] {
                for (int left = std::stoi(arguments.at(0)); left > 0; --left)
                  launch("empty", shape);
              }));
  }
}

SCENARIO(long_kernels) {  // LAUNCHES, and few or many blocks; each takes some 100 us
  start_cuda();
  constexpr unsigned kThreads = 1 << 25;
  const CUdeviceptr in = zeros(kThreads);
  const CUdeviceptr out = zeros(kThreads);
  const auto launch_one = [&, many_blocks = arguments.at(1) == "many"] {
    if (many_blocks) {
      launch("read_strided", {kThreads / 256, 256}, in, out, 1);
    } else {
      launch("churn", {1024, 256}, out, 4500);
    }
  };
  launch_one();
  timed([&] {
    for (int left = std::stoi(arguments.at(0)); left > 0; --left) launch_one();
  });
}

// A build to guard: a long kernel, one bound by memory, and a tiny one.
SCENARIO(steady) {  // ROUNDS STRIDE
  start_cuda();
  constexpr unsigned kThreads = 1 << 22;
  const CUdeviceptr in = zeros(kThreads);
  const CUdeviceptr out = zeros(kThreads);
  for (int step = 0; step < 10; ++step) {
    launch("churn", {1024, 256}, out, std::stoi(arguments.at(0)));
    launch("read_strided", {kThreads / 256, 256}, in, out, std::stoi(arguments.at(1)));
    add_one(out);
  }
  print_sum(out);
}

}  // namespace
}  // namespace gprof::scenarios
