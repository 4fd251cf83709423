#include "tests/collector/scenarios/scenario.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>

namespace gprof::scenarios {
namespace {

using Registry = std::map<std::string, void (*)(const Arguments&)>;

Registry& registry() {
  static Registry scenarios;
  return scenarios;
}

CUcontext context = nullptr;
// Never destroyed: some scenarios launch while the program exits.
auto& kernels = *new std::map<std::string, CUfunction, std::less<>>;

}  // namespace

Registration::Registration(const char* name, void (*run)(const Arguments&)) {
  registry()[name] = run;
}

void check(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  print("CUDA error " + std::to_string(result));
  ::_exit(3);
}

void print(const std::string& line) {
  std::printf("%s\n", line.c_str());
  std::fflush(stdout);
}

void report_peak_memory() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  std::fprintf(stderr, "peak_kb %ld\n", usage.ru_maxrss);
}

void wait_until(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + 1min;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) ::_exit(4);
    std::this_thread::sleep_for(1ms);
  }
}

bool has(const Arguments& arguments, const char* word) {
  return std::ranges::count(arguments, word) > 0;
}

std::string beside_program(const char* name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

void start_cuda() {
  check(cuInit(0));
  check(cuDevicePrimaryCtxRetain(&context, 0));
  use_cuda_on_this_thread();
  CUmodule module = nullptr;
  check(cuModuleLoad(&module, beside_program("kernels.fatbin").c_str()));
  // All now: loading one later would wait for a kernel that waits for it.
  for (const char* name : {"empty", "add_one", "add_through", "read_by_index", "read_strided",
                           "read_column", "split_by_lane", "ncclDevKernel_AllReduce", "churn",
                           "churn_widely", "churn_guarded", "wait_for_flag", "raise_flag", "meet",
                           "multiply", "copy_between_barriers", "say", "fault", "_Z5thirdPKfPf"}) {
    check(cuModuleGetFunction(&kernels[name], module, name));
  }
}

void use_cuda_on_this_thread() {
  check(cuCtxSetCurrent(context));
}

CUstream new_stream() {
  CUstream stream = nullptr;
  check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  return stream;
}

CUfunction kernel(const char* name) {
  return kernels.find(name)->second;
}

CUdeviceptr zeros(std::size_t count) {
  CUdeviceptr values = 0;
  check(cuMemAlloc(&values, count * sizeof(int)));
  check(cuMemsetD32Async(values, 0, count, nullptr));
  check(cuStreamSynchronize(nullptr));
  return values;
}

void print_sum(CUdeviceptr values) {
  std::vector<int> copy(kCount);
  check(cuCtxSynchronize());
  check(cuMemcpyDtoH(copy.data(), values, kCount * sizeof(int)));
  print("sum " + std::to_string(std::accumulate(copy.begin(), copy.end(), 0L)));
}

}  // namespace gprof::scenarios

int main(int argc, char** argv) {
  const auto& scenarios = gprof::scenarios::registry();
  const auto found = scenarios.find(argc > 1 ? argv[1] : "");
  if (found == scenarios.end()) {
    for (const auto& [name, run] : scenarios) std::fprintf(stderr, "%s\n", name.c_str());
    return 2;
  }
  found->second({argv + 2, argv + argc});
}
