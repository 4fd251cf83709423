#include "analyzer/stats/kinds/kernel_kinds.h"

#include <algorithm>
#include <array>
#include <functional>
#include <string>

#include "analyzer/model/nccl_kernels.h"
#include "analyzer/stats/activity.h"
#include "analyzer/text/matrix_kernels.h"
#include "analyzer/text/torch_kernels.h"

namespace gprof::analyzer {
namespace {

constexpr auto kWorkKindNames = std::to_array<std::string_view>(
    {"other", "gemm", "convolution", "attention", "elementwise", "reduction", "normalization",
     "copy", "optimizer", "communication"});

// `name` is in small letters. The order matters: a convolution may be an "implicit gemm".
WorkKind kind_named(std::string_view name) {
  using enum WorkKind;
  // A generated kernel's name lists the operators that it took in, or merely stands next to.
  if (has_any(name, {"triton_poi_", "triton_for_"})) return kElementwise;
  if (has_any(name, {"triton_red_", "triton_per_"}))
    return has_any(name, {"_norm", "softmax"}) ? kNormalization : kReduction;
  if (has_any(name, {"flash_fwd", "flash_bwd", "flashattn", "fmha", "sdpa", "attention"}))
    return kAttention;
  if (has_any(name, {"nchwtonhwc", "nhwctonchw", "catarray", "tensortransform", "converttensor"}))
    return kCopy;
  if (has_any(name, {"fprop", "dgrad", "wgrad", "convol", "conv2d", "conv_depthwise", "scudnn",
                     "8cudnn", "4cudnn", "6cudnn", "winograd", "im2col", "col2im", "addpadding"})) {
    return kConvolution;
  }
  if (has_any(name, {"gemm", "gemv", "nvjet", "splitkreduce", "triton_tem_", "cublas"}) ||
      name.starts_with("bmm_"))
    return kGemm;
  if (has_any(name, {"adam", "adagrad", "multi_tensor_apply"})) return kOptimizer;
  if (has_any(name, {"_norm", "layernorm", "batchnorm", "groupnorm", "rmsnorm", "bn_fw", "bn_bw",
                     "softmax", "gammabeta", "rowwisemoments"})) {
    return kNormalization;
  }
  if (has_any(name, {"elementwise", "dropout"})) return kElementwise;
  return has_any(name, {"::reduce_kernel", "devicereduce"}) ? kReduction : kOther;
}

}  // namespace

std::string_view name_of(WorkKind kind) {
  return kWorkKindNames[static_cast<std::size_t>(kind)];
}

WorkKind kind_of(const Kernel& kernel) {
  if (collective_in(kernel.name)) return WorkKind::kCommunication;
  if (kernel.origin == format::CodeOrigin::kProgram) return WorkKind::kOther;
  const NameParts parts = split_name(kernel.name);
  if (const std::optional<TorchKernel> generic = torch_kernel(parts, "");
      generic && (generic->operation == "copy" || generic->is_cast())) {
    return WorkKind::kCopy;
  }
  const std::string_view tuned = tuned_name(parts);
  const WorkKind kind = kind_named(in_small_letters(tuned));
  // Otherwise CUTLASS's one template has the kernel's class among its arguments.
  if (kind != WorkKind::kOther || !parts.qualified.starts_with("cutlass")) return kind;
  return kind_named(in_small_letters(kernel.name));
}

WorkKind kind_of(WorkKind by_name, const StackFacts& stack) {
  using enum WorkKind;
  if (stack.in_optimizer && by_name != kCommunication) return kOptimizer;
  const bool is_vague = by_name == kOther || by_name == kGemm;
  return is_vague && stack.operator_kind != kOther ? stack.operator_kind : by_name;
}

std::vector<KindTotal> kind_totals(const Trace& trace, const Steps& steps,
                                   const std::vector<std::optional<Time>>& shape_medians) {
  if (trace.is_untimed()) return {};
  std::vector<WorkKind> by_name;
  by_name.reserve(trace.kernels.size());
  for (const Kernel& kernel : trace.kernels) by_name.push_back(kind_of(kernel));
  const Stacks stacks(trace);
  std::vector<KindTotal> all(kWorkKindNames.size());
  for (const GpuOp& op : trace.ops) {
    if (op.kind != OpKind::kKernel || steps.set_apart(trace, op) != SetApart::kNo) continue;
    const WorkKind kind = kind_of(by_name[trace.kernel_index_of(op)], stacks.of(op));
    KindTotal& total = all[static_cast<std::size_t>(kind)];
    total.kind = kind;
    add_capped(total.launches, trace.count_of(op));
    if (op.estimated) ++total.estimated_launches;
    const Time time =
        op.instrumented ? gpu_time(trace, op, shape_medians).value_or(0) : op.span.duration();
    add_capped(total.time, std::max<Time>(time - trace.waiting_of(op), 0));
  }
  std::vector<KindTotal> totals;
  add_kind_totals(totals, all);
  return totals;
}

void add_kind_totals(std::vector<KindTotal>& sum, const std::vector<KindTotal>& more) {
  for (const KindTotal& own : more) {
    if (own.launches == 0) continue;
    auto total = std::ranges::find(sum, own.kind, &KindTotal::kind);
    if (total == sum.end()) total = sum.insert(total, {own.kind});
    add_capped(total->launches, own.launches);
    add_capped(total->time, own.time);
    total->estimated_launches += own.estimated_launches;
  }
  std::ranges::stable_sort(sum, std::greater(), &KindTotal::time);
}

}  // namespace gprof::analyzer
