#include "collector/format/library_files.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "collector/format/user_code.h"
#include "tests/support/scratch_folder.h"

namespace gprof::format {
namespace {

TEST(LibraryFiles, AreKnownWhereverTheyLie) {
  for (const char* path : {
           "/usr/local/cuda-12.6/include/cub/block/block_load.cuh",
           "/sw/apps/cuda/12.4.1/include/cuda_fp16.hpp",
           "/opt/nvidia/hpc_sdk/Linux_x86_64/24.7/cuda/12.5/include/crt/mma.hpp",
           "/home/ann/miniforge3/envs/x/targets/sbsa-linux/include/curand_kernel.h",
           "/home/ann/miniforge3/envs/x/include/cooperative_groups/details/reduce.h",
           "/nix/store/abc-cuda_cccl-12.4/include/cuda/std/detail/libcxx/include/atomic",
           "/v/lib/python3.12/site-packages/nvidia/cu13/include/cccl/cuda/__ptx/ptx_dot_variants.h",
           "/v/lib/python3.12/site-packages/torch/include/c10/util/Half-inl.h",
           "/v/lib/python3.12/site-packages/triton/language/standard.py",
           "/src/app/third_party/cccl/cub/cub/warp/specializations/warp_reduce_shfl.cuh",
           "/src/app/build/_deps/cccl-src/libcudacxx/include/cuda/barrier",
           "/src/app/extern/thrust/thrust/functional.h",
           "/src/app/cub-1.8.0/cub/util_ptx.cuh",
           "/src/app/csrc/cutlass/include/cute/arch/copy_sm80.hpp",
           "/src/app/vendor/cutlass/arch/memory.h",
           "/usr/include/c++/12/bits/stl_algobase.h",
           "cub/thread/thread_load.cuh",
       }) {
    EXPECT_TRUE(is_library_file(path)) << path;
  }
}

TEST(LibraryFiles, AreNotTheUsersWithLikeNames) {
  for (const char* path : {
           "/home/ann/app/cuda/include/kernels.cuh",
           "/home/ann/app/src/cuda/reduce.cuh",
           "/home/ann/app/cuda/default_program",
           "/home/ann/app/build-linux/include/generated.h",
           "/home/nvidia/cuda-samples/Common/helper_math.h",
           "/home/ann/app/device_utils.hpp",
           "/home/ann/app/sm_partition.hpp",
           "/home/ann/app/include/cuda_utils.h",
           "/home/ann/app/include/mma.h",
           "/home/ann/app/block_load.cuh",
           "/home/ann/app/cub/sort_pairs.cuh",
           "/home/ann/thrust/nozzle.h",
           "/home/ann/app/crt/display.h",
           "/home/ann/cutlass/examples/41_attention/kernel_forward.h",
           "/home/ann/app/cutlass/gemm/my_gemm.cu",
           "/home/ann/scuba/block/tank.cuh",
           "/v/lib/python3.12/site-packages/app/kernels.py",
       }) {
    EXPECT_FALSE(is_library_file(path)) << path;
  }
}

TEST(LibraryFiles, HoldTheInstalledToolkitsDeviceCodeAtAnyPath) {
  namespace fs = std::filesystem;
  const fs::path root = fs::canonical(GPROF_TOOLKIT_INCLUDE);
  std::size_t checked = 0;
  for (const char* library : {"cub", "thrust/detail", "cuda", "cooperative_groups"}) {
    const fs::path base = fs::exists(root / "cccl" / library) ? root / "cccl" : root;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(base / library)) {
      const fs::path& file = entry.path();
      if (!fs::is_regular_file(file)) continue;
      const std::string text = testing::read_file(file);
      if (text.find("_DEVICE") == std::string::npos &&
          text.find("_CG_QUALIFIER") == std::string::npos)
        continue;
      EXPECT_TRUE(is_library_file(("/anywhere" / file.lexically_relative(base)).string())) << file;
      ++checked;
    }
  }
  EXPECT_GT(checked, 100);
}

TEST(UserCode, IsWhatWasNeitherInstalledNorGenerated) {
  for (const char* path :
       {"/home/ann/train.py", "train.py", "models/gpt.py", "/usr/src/app/main.py",
        "/opt/app/bin/sim", "/home/ann/torch/train.py", "/home/ann/cuda/lib/libmine.so",
        "/home/ann/python/a.py", "/tmp/ipykernel_71/2203.py", "<ipython-input-3-9f0c>", "<stdin>",
        "/home/ann/conda/run.py", "/root/.cache/torch_extensions/py312_cu130/fused/fused.so",
        "/work/queue.py"}) {
    EXPECT_TRUE(is_users_file(path)) << path;
  }
  for (const char* path :
       {"", "<string>", "<frozen runpy>", "[vdso]", "/v/lib/python3.12/site-packages/a/b.py",
        "/usr/lib/python3/dist-packages/a.py", "/opt/py/lib/python3.13t/threading.py", "queue.py",
        "torch/nn/modules/module.py", "/src/pytorch/torch/nn/functional.py", "/v/bin/python3.12",
        "/lib/x86_64-linux-gnu/libc.so.6", "/home/ann/miniconda3/envs/a/lib/libfoo.so",
        "/app/libtorch_cuda.so", "/usr/local/cuda-13.0/bin/../include/cuda_runtime.h",
        "/usr/include/c++/12/bits/invoke.h", "/x/thrust/detail/sort.inl"}) {
    EXPECT_FALSE(is_users_file(path)) << path;
    EXPECT_FALSE(is_generated_file(path)) << path;
  }
  for (const char* path :
       {"<eval_with_key>.12", "/tmp/torchinductor_ann/ab/cabc.py", "/tmp/tmpxft_0001_00-6_a.stub.c",
        "/cache/4x/c4xmlyq3v2vkc7i5tjgdvmwqfx2b5l3o6zz7yhkqnd4pw2ra6eus.py",
        "/x/K3/__triton_launcher.cpython-312-x86_64-linux-gnu.so"}) {
    EXPECT_FALSE(is_users_file(path)) << path;
    EXPECT_TRUE(is_generated_file(path)) << path;
  }
}

TEST(UserCode, OfABinaryGoesByItsSourceOrElseByTheFunction) {
  EXPECT_TRUE(is_users_function("/home/ann/sim", "/home/ann/sim.cu", "main"));
  EXPECT_FALSE(is_users_function("/usr/lib/libfoo.so", "/builder/foo/src/foo.c", "foo"));
  EXPECT_FALSE(is_users_function("/home/ann/sim", "/usr/include/c++/12/thread", "_Z3runv"));
  for (const char* own : {"main", "Step", "_Z4stepPf", "_ZN3Sim4stepEv", "cuda_step"})
    EXPECT_TRUE(is_users_function("/home/ann/sim", "", own)) << own;
  for (const char* linked :
       {"", "_start", "cudaMemcpy", "_ZL25__cudaLaunchKernel_helperPv",
        "_ZL10cudaMallocIfE9cudaErrorPPT_m", "libcudart_static_4d8b", "_ZNSt6thread3runEv",
        "_Z26__device_stub__Z5scalePffPff", "_ZN6thrust4sortEv"})
    EXPECT_FALSE(is_users_function("/home/ann/sim", "", linked)) << linked;
}

}  // namespace
}  // namespace gprof::format
