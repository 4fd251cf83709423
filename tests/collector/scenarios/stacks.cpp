// Calls from stacks of many kinds. Each launch of `empty` has a grid of its own to be told by.
#include <alloca.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <ucontext.h>

#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "tests/collector/scenarios/scenario.h"

namespace gprof::scenarios {
namespace {

// Also keeps the call before it from becoming a jump.
void use(const void* value) {
  asm volatile("" ::"r"(value) : "memory");
}

// Prints the grid, and its callers as libgcc finds them.
[[gnu::noinline]] void launch_and_print(unsigned grid) {
  check(cuLaunchKernel(kernel("empty"), grid, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  std::array<void*, 200> addresses{};
  const int count = ::backtrace(addresses.data(), addresses.size());
  std::ostringstream line;
  line << grid;
  for (int i = count - 1; i > 0 && addresses[i] != nullptr; --i) {
    Dl_info symbol{};
    link_map* binary = nullptr;
    ::dladdr1(addresses[i], &symbol, reinterpret_cast<void**>(&binary), RTLD_DL_LINKMAP);
    line << ' ' << std::filesystem::path(symbol.dli_fname).filename().string() << '+'
         << reinterpret_cast<std::uintptr_t>(addresses[i]) - 1 - binary->l_addr;
  }
  print(line.str());
}

[[gnu::noinline]] void recurse(int depth, unsigned grid) {
  if (depth == 0) {
    launch_and_print(grid);
  } else {
    recurse(depth - 1, grid);
  }
  use(&depth);
}

[[gnu::noinline]] void with_aligned_stack(std::size_t bytes, unsigned grid) {
  alignas(256) const std::array<char, 256> aligned{};
  use(aligned.data());
  use(alloca(bytes));
  launch_and_print(grid);
  use(aligned.data());
}

SCENARIO(stacks) {
  start_cuda();
  launch_and_print(1);
  recurse(40, 2);
  for (const std::size_t bytes : {100, 5000}) with_aligned_stack(bytes, bytes);
  std::jthread([] {
    use_cuda_on_this_thread();
    recurse(2, 3);
  }).join();
  std::array<int, 2> pair = {2, 1};
  std::qsort(pair.data(), pair.size(), sizeof(int), [](const void*, const void*) {
    launch_and_print(4);
    return 0;
  });
  check(cuCtxSynchronize());
}

SCENARIO(swaps_libraries) {
  start_cuda();
  static unsigned grid = 0;
  for (const char* name : {"libframe_1024.so", "libframe_2048.so", "libframe_1024.so"}) {
    void* library = ::dlopen(beside_program(name).c_str(), RTLD_NOW);
    reinterpret_cast<void (*)(void (*)(char*))>(::dlsym(library, "call_back"))([](char* room) {
      launch_and_print(++grid);
      use(room);
    });
    ::dlclose(library);
  }
  check(cuCtxSynchronize());
}

SCENARIO(launches_from_a_coroutine) {
  start_cuda();
  std::vector<char> stack(1 << 20);
  ucontext_t caller{};
  ucontext_t coroutine{};
  ::getcontext(&coroutine);
  coroutine.uc_stack = {.ss_sp = stack.data(), .ss_size = stack.size()};
  coroutine.uc_link = &caller;
  ::makecontext(
      &coroutine, [] { launch("empty", {1}); }, 0);
  ::swapcontext(&caller, &coroutine);
  launch("empty", {2});
  check(cuCtxSynchronize());
}

SCENARIO(each_kind_of_call) {
  start_cuda();
  CUstream stream = new_stream();
  CUdeviceptr values = 0;
  int value = 0;
  check(cuMemAlloc(&values, 8));                      // at: cuMemAlloc
  check(cuMemcpyDtoH(&value, values, sizeof value));  // at: cuMemcpyDtoH
  CUgraph graph = capture(stream, [&] {
    check(cuMemsetD32Async(values, 0, 2, stream));                                // at: memset node
    check(cuMemcpyDtoDAsync(values, values + 4, 4, stream));                      // at: copy node
    check(cuLaunchKernel(kernel("empty"), 1, 1, 1, 1, 1, 1, 0, stream, {}, {}));  // at: kernel node
  });
  for (int i = 0; i < 2; ++i)
    check(cuGraphLaunch(instantiate(graph), stream));  // at: cuGraphLaunch
  check(cuStreamSynchronize(stream));                  // at: cuStreamSynchronize
  check(cuMemFree(values));                            // at: cuMemFree
}

// A comment names the grid, or the bytes, of the work that belongs to its line.
SCENARIO(changes_nodes) {
  start_cuda();
  CUstream stream = new_stream();
  const CUdeviceptr values = zeros();
  CUfunction empty = kernel("empty");
  CUgraph first = capture(stream, [&] {
    check(cuMemsetD32Async(values, 0, 25, stream));                     // node: 100
    check(cuLaunchKernel(empty, 1, 1, 1, 1, 1, 1, 0, stream, {}, {}));  // node: 1
  });
  CUgraph second = capture(stream, [&] {
    check(cuMemsetD32Async(values, 0, 50, stream));                     // node: 200
    check(cuLaunchKernel(empty, 2, 1, 1, 1, 1, 1, 0, stream, {}, {}));  // node: 2
  });
  CUgraph shorter = capture(stream, [&] { launch("empty", {9, 1, stream}); });
  std::array<CUgraphNode, 2> nodes{};
  std::size_t count = nodes.size();
  CUgraphNodeType type{};
  check(cuGraphGetNodes(first, nodes.data(), &count));
  check(cuGraphNodeGetType(nodes[0], &type));
  CUgraphNode node = nodes[type == CU_GRAPH_NODE_TYPE_KERNEL ? 0 : 1];

  CUgraphExec executable = instantiate(first);
  CUgraphExecUpdateResultInfo outcome{};
  check(cuGraphLaunch(executable, stream));
  check(cuGraphExecUpdate(executable, second, &outcome));
  check(cuGraphLaunch(executable, stream));
  if (cuGraphExecUpdate(executable, shorter, &outcome) == CUDA_SUCCESS) print("it was updated");
  check(cuGraphLaunch(executable, stream));
  CUDA_KERNEL_NODE_PARAMS parameters{empty, 3, 1, 1, 1, 1, 1};
  check(cuGraphExecKernelNodeSetParams(executable, node, &parameters));  // node: 3
  check(cuGraphLaunch(executable, stream));
  parameters.gridDimX = 4;
  check(cuGraphKernelNodeSetParams(node, &parameters));  // node: 4
  check(cuGraphExecUpdate(executable, first, &outcome));
  check(cuGraphLaunch(executable, stream));
  check(cuStreamSynchronize(stream));
}

SCENARIO(resizes_a_copy) {
  start_cuda();
  CUstream stream = new_stream();
  const CUdeviceptr values = zeros();
  const auto copying = [&](std::size_t bytes) {
    return capture(stream, [&] {
      launch("empty", {1, 1, stream});
      check(cuMemcpyDtoDAsync(values, values + 2048, bytes, stream));
    });
  };
  CUgraphExec executable = instantiate(copying(4));
  check(cuGraphLaunch(executable, stream));
  for (const std::size_t bytes : {40, 400}) {
    CUgraphExecUpdateResultInfo outcome{};
    check(cuGraphExecUpdate(executable, copying(bytes), &outcome));
    check(cuGraphLaunch(executable, stream));
  }
  check(cuStreamSynchronize(stream));
}

// The bits of `way` choose the outermost frames, so that no two ways share the inner ones.
template <int Bit>
[[gnu::noinline]] void branch(int depth, unsigned way) {
  if (depth == 0) return launch("empty", {Bit + 1});
  (way % 2 == 0 ? branch<0> : branch<1>)(depth - 1, way / 2);
  use(&depth);
}

SCENARIO(ever_new_stacks) {  // LAUNCHES
  start_cuda();
  for (int way = std::stoi(arguments.at(0)); way > 0; --way) branch<0>(200, way);
  check(cuCtxSynchronize());
}

}  // namespace
}  // namespace gprof::scenarios
