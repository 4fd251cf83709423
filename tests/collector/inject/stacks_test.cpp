#include <gtest/gtest.h>

#include <map>
#include <random>

#include "collector/inject/stacks/code_origin.h"
#include "collector/inject/stacks/hash_table.h"

namespace gprof::inject {
namespace {

using format::CodeOrigin;

TEST(HashTable, AgreesWithAMapAsKeysThatCollideComeAndGo) {
  HashTable<int> table(1000);
  std::map<std::uint64_t, int> expected;
  std::mt19937 random(1);
  // They crowd the end of the table, so that searches wrap around.
  const auto any_key = [&] { return (random() % 20 + 1) * 4096 - random() % 8; };
  for (int round = 0; round < 5000; ++round) {
    const std::uint64_t added = any_key();
    table.set(added, expected[added] = round);
    const std::uint64_t erased = any_key();
    table.erase(erased);
    expected.erase(erased);
    const std::uint64_t sought = any_key();
    const int* found = table.find(sought);
    ASSERT_EQ(found != nullptr ? *found : -1, expected.contains(sought) ? expected[sought] : -1);
    ASSERT_EQ(table.size(), expected.size());
  }
}

TEST(CodeOrigin, GoesByTheBinaryThatHoldsOrLoadsTheCode) {
  const std::string_view runtime = "/usr/local/cuda-13.0/lib64/libcudart.so.13";
  const std::string_view blas = "/env/site-packages/nvidia/cu13/lib/libcublasLt.so.13";
  const std::string_view app = "/home/a/app";
  EXPECT_EQ(origin_of({{runtime, app}}).origin, CodeOrigin::kProgram);
  EXPECT_EQ(origin_of({{blas, app}}).origin, CodeOrigin::kLibrary);
  EXPECT_EQ(origin_of({{runtime, app}, {}, blas}).origin, CodeOrigin::kLibrary);
  EXPECT_EQ(origin_of({{runtime}}).origin, CodeOrigin::kUnknown);

  const auto from_memory = [](std::string_view loader) {
    return origin_of({.binaries = {loader}, .is_from_memory = true}).origin;
  };
  EXPECT_EQ(from_memory(app), CodeOrigin::kProgram);
  EXPECT_EQ(from_memory(blas), CodeOrigin::kLibrary);
  EXPECT_EQ(from_memory("/env/site-packages/jax_plugins/xla_cuda13/xla_cuda_plugin.so"),
            CodeOrigin::kGenerated);
  EXPECT_EQ(from_memory("/env/site-packages/new_compiler/runtime.so"), CodeOrigin::kUnknown);
}

TEST(CodeOrigin, GoesByThePythonThatCallsABinding) {
  const auto by_triton = [](const std::string& caller) {
    return origin_of({{"/home/a/.triton/cache/X/cuda_utils.cpython-312-x86_64-linux-gnu.so"},
                      {"/env/site-packages/triton/runtime/jit.py", caller, "/home/a/train.py"}})
        .origin;
  };
  EXPECT_EQ(by_triton("/home/a/triton/kernels.py"), CodeOrigin::kProgram);
  EXPECT_EQ(by_triton("/env/site-packages/torch/_library/triton.py"), CodeOrigin::kProgram);
  EXPECT_EQ(by_triton("/env/site-packages/liger_kernel/ops/rope.py"), CodeOrigin::kLibrary);
  EXPECT_EQ(by_triton("/env/site-packages/torch/_inductor/runtime/triton_heuristics.py"),
            CodeOrigin::kGenerated);

  ModuleLoad by_cupy{{"/env/site-packages/cupy_backends/cuda/api/driver.cpython-312.so"},
                     {"/env/site-packages/cupy/cuda/compiler.py", "/home/a/main.py"}};
  EXPECT_EQ(origin_of(by_cupy).origin, CodeOrigin::kLibrary);
  by_cupy.binaries.emplace_back("/env/site-packages/cupy/_core/raw.cpython-312.so");
  EXPECT_EQ(origin_of(by_cupy).origin, CodeOrigin::kProgram);
}

}  // namespace
}  // namespace gprof::inject
