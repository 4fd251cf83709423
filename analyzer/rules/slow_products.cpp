// no-tensor-cores and unaligned-gemm: a library had to take a slow kernel for a matrix product.
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/rules/line_work.h"
#include "analyzer/rules/rules.h"
#include "analyzer/text/library_kernels.h"
#include "analyzer/text/matrix_kernels.h"

namespace gprof::analyzer {
namespace {

// A shorter product is mostly its launch and its loads, which no faster arithmetic shortens.
constexpr Time kLargeProduct = 25'000;
constexpr double kLeastTiles = 8;
constexpr LeastShares kProductShares = {0.01, 0.02};
// A ready-made model's sizes are given, and it may keep a few products in FP32 on purpose.
constexpr LeastShares kUnalignedInAPackage = {0.02, 2};
constexpr LeastShares kFp32InAPackage = {0.02, 0.25};

bool has_tensor_cores(const format::DeviceInfo& device) {
  // The small Turing chips go without.
  return device.compute_major >= 7 &&
         !has_any(device.name, {"GTX 16", "MX450", "MX550", " T400", " T500", " T550", " T600",
                                " T1000", " T1200", "Quadro T2000"});
}

// TF32 and BF16 came together.
bool has_tf32(const format::DeviceInfo& device) {
  return device.compute_major >= 8;
}

bool is_for_data_centres(const format::DeviceInfo& device) {
  return device.compute_major < 12 && (device.compute_minor == 0 || device.compute_major == 10);
}

// These two say about how many times faster the product can get; 1 if it is not the rule's.
double gain_from_tensor_cores(const MatrixKernel& kernel, const format::DeviceInfo& device) {
  const bool could_use_them = kernel.type == "f32" || (kernel.type == "bf16" && !has_tf32(device));
  if (kernel.uses_tensor_cores || !could_use_them) return 1;
  return is_for_data_centres(device) ? 12 : 4;
}

double gain_from_alignment(const MatrixKernel& kernel, const format::DeviceInfo& device) {
  if (kernel.type == "f32" || kernel.type_bytes > 4 || kernel.type_bytes == 0) return 1;
  // Volta's tensor cores take only aligned matrices.
  if (!kernel.uses_tensor_cores) return kernel.type == "f16" ? 4 : 1;
  if (kernel.alignment == 0) return 1;
  const std::uint32_t bytes = kernel.alignment * kernel.type_bytes;
  // From Hopper on, it also falls back to the instructions of an older chip.
  const double fallback = device.compute_major >= 9 && is_for_data_centres(device) ? 2 : 1;
  return fallback * (bytes <= 2 ? 3 : bytes <= 4 ? 2 : 1.3);
}

class SlowProducts {
 public:
  using Gain = double (*)(const MatrixKernel&, const format::DeviceInfo&);

  SlowProducts(const RunFacts& run, Gain gain) : lines(run), trace_(run.trace), gain_(gain) {
    kernels_.reserve(trace_.kernels.size());
    for (const Kernel& kernel : trace_.kernels) {
      kernels_.push_back(is_library_kernel(kernel) ? matrix_kernel(split_name(kernel.name))
                                                   : std::nullopt);
    }
    if (std::ranges::all_of(kernels_, [](const auto& kernel) { return !kernel; })) return;
    lines.for_each_op([&](const GpuOp& op, const StackFacts& stack) {
      const Time time = trace_.work_of(op).duration();
      if (op.kind != OpKind::kKernel || time < kLargeProduct ||
          stack.operator_kind == WorkKind::kConvolution)
        return;
      if (const double times = gain_of(op);
          times > 1 && volume(trace_.shapes[trace_.shape_of(op)].grid) >= kLeastTiles)
        lines.add(op, 0, 1, time, rounded_time(static_cast<double>(time) * (1 - 1 / times)));
    });
  }

  [[nodiscard]] const MatrixKernel& kernel_of(const LineWork& work) const {
    return *kernels_[trace_.kernel_index_of(lines.example_of(work))];
  }
  [[nodiscard]] bool is_in_package(const LineWork& work) const {
    return lines.stack_of(work).author == Author::kPackage;
  }
  [[nodiscard]] const format::DeviceInfo& device_of(const GpuOp& op) const {
    return trace_.gpus[trace_.context_of(op).gpu].info;
  }

  // `fault` goes on from "Matrix products".
  [[nodiscard]] std::string evidence(const LineWork& work, std::string_view fault) const {
    const GpuOp& op = lines.example_of(work);
    return fmt::format("Matrix products {}, as in {}: {}. They may get up to {:.2g} times faster.",
                       fault, trace_.kernel_of(op).label, lines.describe_cost(work), gain_of(op));
  }

  WorkByLine lines;

 private:
  [[nodiscard]] double gain_of(const GpuOp& op) const {
    const std::optional<MatrixKernel>& kernel = kernels_[trace_.kernel_index_of(op)];
    return kernel && kernel->is_gemm() && has_tensor_cores(device_of(op))
               ? gain_(*kernel, device_of(op))
               : 1;
  }

  const Trace& trace_;
  Gain gain_;
  std::vector<std::optional<MatrixKernel>> kernels_;
};

const char* way_to_tensor_cores(bool is_pytorch, const format::DeviceInfo& device) {
  if (!has_tf32(device)) {
    return is_pytorch
               ? "This GPU's tensor cores take only float16. Run it under torch.autocast(\"cuda\", "
                 "torch.float16), and train with a torch.amp.GradScaler."
               : "This GPU's tensor cores take only FP16. If that is precise enough, multiply FP16 "
                 "matrices and sum in FP32, as cublasGemmEx can.";
  }
  return is_pytorch ? "Run it under torch.autocast(\"cuda\", torch.bfloat16). To keep float32 "
                      "tensors, call "
                      "torch.set_float32_matmul_precision(\"high\"), which gains less. Both round "
                      "the inputs."
                    : "If rounded inputs will do, multiply BF16 or FP16 matrices, or allow TF32: "
                      "in cuBLAS, "
                      "with cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH).";
}

std::vector<Finding> find_no_tensor_cores(const RunFacts& run) {
  const SlowProducts products(run, gain_from_tensor_cores);
  const WorkByLine& lines = products.lines;
  return lines.findings(
      [&](const LineWork& work) {
        return products.is_in_package(work) ? kFp32InAPackage : kProductShares;
      },
      [&](const LineWork& work, Finding& finding) {
        const std::string_view type = products.kernel_of(work).type;
        finding.title = fmt::format("matrix products in {}, without tensor cores", type);
        finding.message = products.evidence(work, "run without this GPU's tensor cores");
        finding.advice = way_to_tensor_cores(lines.stacks.is_pytorch(lines.stack_of(work)),
                                             products.device_of(lines.example_of(work)));
      });
}

std::vector<Finding> find_unaligned_gemms(const RunFacts& run) {
  const SlowProducts products(run, gain_from_alignment);
  const WorkByLine& lines = products.lines;
  return lines.findings(
      [&](const LineWork& work) {
        return products.is_in_package(work) ? kUnalignedInAPackage : kProductShares;
      },
      [&](const LineWork& work, Finding& finding) {
        const std::uint32_t multiple = 16 / products.kernel_of(work).type_bytes;
        finding.title = fmt::format("a matrix's size is no multiple of {}", multiple);
        finding.message = products.evidence(
            work, "take a slow kernel, since their rows don't start at multiples of 16 bytes");
        if (products.is_in_package(work)) {
          finding.advice =
              "The sizes are those of an installed package's model. If it lets you, pad its "
              "vocabulary, its "
              "classes or your sequences to a multiple of 64.";
        } else if (lines.stacks.is_pytorch(lines.stack_of(work))) {
          finding.advice = fmt::format(
              "Round the odd size up to a multiple of {}, or better of 64: often it is a "
              "vocabulary, "
              "out_features or a sequence's length. A slice such as x[:, 1:] can misalign rows "
              "too.",
              multiple);
        } else {
          finding.advice = fmt::format(
              "Pad the matrices, so that each size and leading dimension is a multiple of {}, and "
              "start them at multiples of 16 bytes.",
              multiple);
        }
      });
}

}  // namespace

extern const Rule kNoTensorCoresRule = {
    .id = "no-tensor-cores", .judge_host = find_no_tensor_cores, .needs = {&Coverage::kernels}};
extern const Rule kUnalignedGemmRule = {
    .id = "unaligned-gemm", .judge_host = find_unaligned_gemms, .needs = {&Coverage::kernels}};

}  // namespace gprof::analyzer
