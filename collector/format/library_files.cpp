#include "collector/format/library_files.h"

#include <algorithm>
#include <array>

#include "collector/format/path_patterns.h"

namespace gprof::format {
namespace {

constexpr auto kLibraryLayouts = std::to_array<const char*>({
    // Where only installed headers lie.
    "targets/[^/]+-linux/include/",
    "(usr/local|opt)/cuda(-[0-9.]+)?/include/",
    "usr/include/",
    "include/c\\+\\+/",
    "(site|dist)-packages/.*/include/",
    // The toolkit.
    "(sm_[0-9]+_(atomic_functions|intrinsics|rt)|device_atomic_functions)\\.h(pp)?$",
    "(surface|texture)_(fetch_|indirect_)?functions\\.h(pp)?$",
    "vector_functions\\.hpp$",
    "cuda_(bf16|fp16|fp8|fp6|fp4)\\.h(pp)?$",
    "cuda_(awbarrier|pipeline)_(helpers|primitives)\\.h$",
    "include/cuda_(awbarrier|pipeline)\\.h$",
    "(cooperative_groups|cuComplex|cuda_device_runtime_api)\\.h$",
    "cooperative_groups/(details/|(memcpy_async|reduce|scan)\\.h$)",
    "curand_(discrete2?|kernel|(log)?normal(_static)?|mtgp32_kernel|philox4x32_x|poisson|uniform)"
    "\\.h$",
    "crt/([a-z0-9_]+_functions|mma|cuda_tile)\\.h(pp)?$",
    "__nv_nvrtc_builtin",
    // CCCL: libcu++, CUB and Thrust.
    "include/cccl/",
    "cuda/(std/|(experimental/)?__)",
    "cuda/(annotated_ptr|atomic|barrier|discard_memory|functional|latch|pipeline|ptx|semaphore|"
    "stream_ref|work_stealing)$",
    "include/cuda/[a-z_]+$",
    "cub/(agent|block|detail|device|grid|iterator|thread|warp)/",
    "cub/util_[a-z_]+\\.cuh$",
    "thrust/(detail|iterator|mr|random|system|type_traits)/",
    "thrust/(addressof|advance|complex|device_(ptr|reference)|distance|extrema|functional|memory|"
    "optional|pair|swap|tuple|zip_function)\\.h$",
    "include/(cub|thrust)/",
    // CUTLASS and CuTe.
    "include/(cute|cutlass)/",
    "cute/(algorithm|arch|atom|container|numeric|util)/",
    "cute/(int_tuple|layout|pointer|stride|swizzle|tensor)(_[a-z]+)?\\.hpp$",
    "cutlass/(arch|conv|detail|epilogue|gemm|layout|pipeline|platform|reduction|transform)/",
    "cutlass/(array|bfloat16|complex|coord|cutlass|fast_math|float8|functional|half|"
    "numeric_conversion|tensor_ref|tfloat32)\\.h$",
    "triton/language/",
});

}  // namespace

bool is_library_file(std::string_view path) {
  static const PathPatterns layouts(kLibraryLayouts);
  constexpr std::array kCompiledEndings = {".cu", ".cpp", ".cc", ".cxx", ".c"};
  return std::ranges::none_of(kCompiledEndings,
                              [&](auto ending) { return path.ends_with(ending); }) &&
         layouts.matches(path);
}

}  // namespace gprof::format
