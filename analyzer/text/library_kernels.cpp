#include "analyzer/text/library_kernels.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "analyzer/text/kernel_names.h"
#include "analyzer/text/name_parts.h"

namespace gprof::analyzer {
namespace {

// Of the kernel's own name: one that merely takes a library's type as an argument is the user's.
constexpr auto kPrefixes = std::to_array<std::string_view>(
    {// Namespaces.
     "at::", "at_cuda_detail::", "c10::", "c10d::", "caffe2::", "pytorch_flash::", "flash::",
     "thrust::", "cub::", "cutlass::", "cublasLt::", "cudnn::", "cusparse::", "cusolver::",
     "cufft::", "nccl::", "gemvx::", "internal::gemvx::", "cask_", "xmma_",
     "Eigen::", "tensorflow::", "xla::", "stream_executor::",
     // Kernels that libraries name without one.
     "cutlass_", "cutlass3x_", "nvjet_", "cudnn_", "ncclDevKernel", "ncclKernel", "magma_",
     "fmha_cutlass", "splitKreduce_kernel", "gemv2N_kernel", "gemv2T_kernel", "gemvNSP_kernel",
     "gemmk1_kernel", "gemmSN_", "implicit_convolve_sgemm", "precomputed_convolve_sgemm",
     "nchwToNhwcKernel", "nhwcToNchwKernel", "regular_fft", "vector_fft", "gen_sequenced",
     "generate_seed_pseudo", "softmax_warp_forward", "softmax_warp_backward", "sgemm_largek_",
     "dgemm_largek_", "nhwcAddPaddingKernel", "nchwAddPaddingKernel", "tensorTransformGeneric",
     "convertTensor_kernel", "scalePackedTensor_kernel", "explicit_convolve_sgemm",
     "implicit_convolveNd_sgemm", "convolve_common_engine_", "convolveNd_", "wgrad_alg0_engine",
     "wgrad2d_grouped_direct_kernel", "dgrad2d_grouped_direct_kernel",
     "conv2d_grouped_direct_kernel", "conv2d_c1_k1_nhwc", "dgrad2d_c1_k1_nhwc",
     "wgrad2d_c1_k1_nhwc", "fft2d_r2c_", "fft2d_c2r_", "DSE::", "elementwise_kernel_with_index",
     // Kernels that frameworks generate.
     "cupy_", "triton_poi_", "triton_red_", "triton_per_", "triton_tem_", "triton_for_"});

// cuBLAS and cuDNN name their tuned kernels for a chip and an operation: ampere_sgemm_128x64_nn.
constexpr auto kChips = std::to_array<std::string_view>(
    {"maxwell_", "volta_", "turing_", "ampere_", "sm7", "sm8", "sm9", "sm10", "sm12"});
constexpr auto kOperations = std::to_array<std::string_view>({"gemm", "cudnn", "xmma"});

// XLA generates kernels such as loop_add_fusion.
constexpr auto kXlaKinds = std::to_array<std::string_view>({"loop_", "input_", "gemm_"});

// Types that only the libraries' own kernels take.
constexpr auto kPrivateTypes = std::to_array<std::string_view>(
    {"cublasGemv", "cublasDot", "cublasNrm2", "cublasAxpy", "cublasScal", "cublasSplitK",
     "cublasTrs", "cublasIamax", "cublasTranspose", "cudnn::reduced_divisor", "cudnnTensorStruct",
     "cudnnTensor4dStruct", "cudnnConvolutionStruct", "cudnnFilterStruct", "cudnnPoolingStruct",
     "cudnnKernelDataType_t"});

bool has_library_name(std::string_view name) {
  const std::string own = qualified_name(name);
  const auto begins = [&](std::string_view prefix) { return own.starts_with(prefix); };
  const auto within = [](std::string_view text) {
    return [text](std::string_view word) { return text.find(word) != std::string_view::npos; };
  };
  return std::ranges::any_of(kPrefixes, begins) ||
         (std::ranges::any_of(kChips, begins) && std::ranges::any_of(kOperations, within(own))) ||
         (std::ranges::any_of(kXlaKinds, begins) && within(own)("_fusion")) ||
         std::ranges::any_of(kPrivateTypes, within(name));
}

// The toolkit's headers hold these, so they are compiled into whichever program calls them.
bool is_toolkit_template(std::string_view name) {
  const NameParts parts = split_name(name);
  return !parts.arguments.empty() &&
         (parts.qualified.starts_with("cub::") || parts.qualified.starts_with("thrust::"));
}

}  // namespace

bool is_library_kernel(const Kernel& kernel) {
  if (kernel.origin == format::CodeOrigin::kUnknown) return has_library_name(kernel.name);
  return kernel.origin != format::CodeOrigin::kProgram || is_toolkit_template(kernel.name);
}

}  // namespace gprof::analyzer
