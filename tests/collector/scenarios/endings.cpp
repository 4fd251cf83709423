// The ways in which a program can end, or lose its context.
#include <cudaProfiler.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

#include "tests/collector/scenarios/scenario.h"

namespace gprof::scenarios {
namespace {

void launch_endless_kernel() {
  launch("wait_for_flag", {1, 1, new_stream()}, zeros(), zeros(), 1);
}

SCENARIO(dies) {  // HOW [hung]
  const std::string& how = arguments.at(0);
  start_cuda();
  const CUdeviceptr values = zeros();
  add_one(values, 50);
  try_launch("empty", {1, 4096});
  add_one(values, 50);
  check(cuCtxSynchronize());
  if (arguments.size() > 1) launch_endless_kernel();
  std::this_thread::sleep_for(kAgeOfSavedWork);
  if (how == "_exit") ::_exit(5);
  if (how == "abort") std::abort();
  if (how == "segfault") std::raise(SIGSEGV);
  ::kill(how == "kill-group" ? 0 : ::getpid(), SIGKILL);
}

// For a kernel that waits for the flag in one, beside work on the values in the other.
struct TwoStreams {
  CUdeviceptr values = zeros();
  CUdeviceptr flag = zeros();
  CUdeviceptr heard = zeros();
  CUstream waiting = new_stream();
  CUstream working = new_stream();
};

// Work on another stream goes on while one kernel waits, with `queued` another behind it. Then the
// program is killed or, with `released`, lets the kernel end.
SCENARIO(works_behind_hung_kernel) {  // LAUNCHES [queued] [released]
  start_cuda();
  const auto [values, flag, heard, waiting, working] = TwoStreams();
  // Loading a kernel later would wait for the one that hangs.
  launch("raise_flag", {}, flag, 0);
  launch("empty", {});
  add_one(values);
  check(cuCtxSynchronize());

  launch("wait_for_flag", {1, 1, waiting}, heard, flag, 1);
  const auto start = std::chrono::steady_clock::now();
  if (has(arguments, "queued")) launch("empty", {1, 1, waiting});
  add_one(values, std::stoi(arguments.at(0)) - 1, working);
  check(cuStreamSynchronize(working));
  std::this_thread::sleep_for(kAgeOfSavedWork);
  if (!has(arguments, "released")) std::raise(SIGKILL);
  launch("raise_flag", {1, 1, working}, flag, 1);
  check(cuCtxSynchronize());
  const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
  std::fprintf(stderr, "nanoseconds %s\n", std::to_string(waited.count()).c_str());
}

// Recording starts and stops while a kernel waits for the host. Of each 7 add_one, 2 are recorded.
SCENARIO(switches_beside_hung_kernel) {
  start_cuda();
  const auto [values, flag, heard, waiting, working] = TwoStreams();
  launch("raise_flag", {}, flag, 0);
  check(cuCtxSynchronize());
  for (int round = 1; round <= 3; ++round) {
    launch("wait_for_flag", {1, 1, waiting}, heard, flag, round);
    for (int turn = 0; turn < 2; ++turn) {
      check(cuProfilerStart());
      add_one(values, 2, working);
      check(cuProfilerStop());
      add_one(values, 5, working);
    }
    std::this_thread::sleep_for(200ms);
    launch("raise_flag", {1, 1, working}, flag, round);
    check(cuCtxSynchronize());
    if (round < 3) std::this_thread::sleep_for(1200ms);  // CUPTI 12 is stopped only now
  }
  print_sum(values);
}

volatile std::sig_atomic_t signals_handled = 0;

// It counts SIGINT and SIGTERM until SIGRTMIN comes.
SCENARIO(handles_signals) {
  sigset_t last{};
  ::sigaddset(&last, SIGRTMIN);
  ::pthread_sigmask(SIG_BLOCK, &last, nullptr);
  count_to(3);
  for (const int signal : {SIGINT, SIGTERM}) {
    std::signal(signal, [](int /*signal*/) { signals_handled = signals_handled + 1; });
  }
  print("ready");
  const timespec deadline{60, 0};
  while (::sigtimedwait(&last, nullptr, &deadline) < 0 && errno == EINTR) {
  }
  print("signals " + std::to_string(signals_handled));
  std::exit(7);
}

SCENARIO(faults) {
  count_to(3);
  launch("fault", {});
  print(std::to_string(cuCtxSynchronize()));
  print(std::to_string(try_launch("empty", {})));
}

SCENARIO(resets) {
  for (int life = 0; life < 3; ++life) {
    start_cuda();
    const CUdeviceptr values = zeros();
    add_one(values, 2, nullptr, 256 >> life);
    print_sum(values);
    check(cuDevicePrimaryCtxReset(0));
  }
}

SCENARIO(resets_at_exit) {
  start_cuda();
  std::atexit([] { check(cuDevicePrimaryCtxReset(0)); });
  const CUdeviceptr values = zeros();
  add_one(values);
  print_sum(values);
}

SCENARIO(launches_from_destructor) {
  // Made before CUDA starts, so destroyed after the collector's exit handler has run.
  static struct Latecomer {
    CUdeviceptr values = 0;
    ~Latecomer() { print(std::to_string(try_launch("add_one", {4, 256}, values, kCount))); }
  } latecomer;
  start_cuda();
  latecomer.values = zeros();
  add_one(latecomer.values, 3);
}

SCENARIO(exits_while_launching) {
  count_to(3);
  static std::atomic<int> busy_threads = 0;
  for (int i = 0; i < 4; ++i) {
    std::thread([] {
      use_cuda_on_this_thread();
      CUstream stream = new_stream();
      for (unsigned n = 0;; ++n) {
        try_launch("empty", {1, 1 + n % 8, stream});
        if (n == 1000) ++busy_threads;
      }
    }).detach();
  }
  wait_until([] { return busy_threads == 4; });
}

SCENARIO(exits_without_waiting) {  // [hung]
  count_to(3);
  if (arguments.empty()) {
    launch("churn", {}, zeros(), 10'000'000);
  } else {
    launch_endless_kernel();
  }
}

SCENARIO(polls) {  // LAUNCHES_AFTERWARDS
  start_cuda();
  const CUdeviceptr values = zeros();
  launch("churn", {}, values, 1'000'000);
  while (cuStreamQuery(nullptr) == CUDA_ERROR_NOT_READY) std::this_thread::yield();
  add_one(values, std::stoi(arguments.at(0)));
}

}  // namespace
}  // namespace gprof::scenarios
