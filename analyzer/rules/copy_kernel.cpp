// copy-kernel: much of a line's time goes to changing the layout or the type of tensors.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

#include "analyzer/rules/copy_operators.h"
#include "analyzer/rules/line_work.h"
#include "analyzer/rules/rules.h"
#include "analyzer/stats/kinds/kernel_kinds.h"
#include "analyzer/text/name_parts.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/torch_kernels.h"

namespace gprof::analyzer {
namespace {

struct CopyReason {
  LeastShares least;
  const char* what = "";
  const char* advice = "";
};

enum CopyReasonNumber : std::uint32_t {
  kReorders,
  kRepeats,
  kCasts,
  kJoins,
  kForConvolution,
  kForPackagesConvolution,
  kInsideOperator
};

constexpr const char* kChannelsLastAdvice =
    "Tensor cores convolve with the channels last. Convert the model and its input once, with "
    ".to(memory_format=torch.channels_last).";

// A cast or a join is mostly meant, and what an operator copies for itself is hard to avoid.
constexpr auto kCopyReasons = std::to_array<CopyReason>(
    {{{0.015, 0.03},
      "copies that only change the layout",
      "Most operators take a transposed or sliced tensor as it is, so drop .contiguous() and "
      ".clone(). "
      "reshape() copies too where view() would fail: make the tensor in the order that its reader "
      "wants."},
     {{0.015, 0.03},
      "copies that only repeat data",
      "Broadcast instead, with expand() or a dimension of size 1. For attention's shared keys and "
      "values, pass "
      "enable_gqa=True, or view each group of query heads as the rows of one head."},
     {{0.015, 0.1},
      "copies that only change the type",
      "Keep the tensor in one type, or convert it once outside the loop. Under torch.compile a "
      "cast becomes "
      "part of the kernel next to it."},
     {{0.02, 0.1},
      "copies that only join tensors",
      "torch.cat and torch.stack copy all their inputs. If the result grows, as a cache does, "
      "allocate it whole once "
      "and write each new part into its slice."},
     {{0.02, 0.05}, "copies to and from the layout of convolutions", kChannelsLastAdvice},
     {{0.02, 2}, "copies to and from the layout of convolutions", kChannelsLastAdvice},
     {{0.05, 2},
      "copies inside operators",
      "An operator copies an input whose type or layout it can't take, and autocast casts. Give it "
      "the type "
      "that it computes in, or use torch.compile, which merges such copies into their "
      "neighbours."}});

// What a kernel's name says about its copy.
enum class CopyKernel : std::uint8_t { kNone, kPlain, kCast, kChannels };

CopyKernel copy_kernel_of(const Kernel& kernel) {
  if (kind_of(kernel) != WorkKind::kCopy) return CopyKernel::kNone;
  if (has_any(kernel.name, {"nchwToNhwc", "nhwcToNchw"})) return CopyKernel::kChannels;
  const std::optional<TorchKernel> generic = torch_kernel(split_name(kernel.name), "");
  return generic && generic->is_cast() ? CopyKernel::kCast : CopyKernel::kPlain;
}

CopyReasonNumber reason_for_copy(CopyKernel kernel, const StackFacts& stack, CopyOperator called) {
  if (kernel == CopyKernel::kChannels)
    return stack.author == Author::kPackage ? kForPackagesConvolution : kForConvolution;
  if (stack.author != Author::kUser || called == CopyOperator::kOther) return kInsideOperator;
  if (called == CopyOperator::kRepeat) return kRepeats;
  if (called == CopyOperator::kJoin) return kJoins;
  return kernel == CopyKernel::kCast || called == CopyOperator::kCast ? kCasts : kReorders;
}

// A backward pass undoes a line's own copies with others like them. Its stack need not say which
// operator each is for, and autocast's casts have theirs too, so they are matched by their length.
class ForwardCopies {
 public:
  CopyReasonNumber reason_for(CopyKernel kernel, const StackFacts& stack, CopyOperator called,
                              Time time) {
    const CopyReasonNumber reason = reason_for_copy(kernel, stack, called);
    if (stack.author != Author::kUser) return reason;
    auto& [longest, its_reason] = longest_[{stack.user, kernel}];
    if (stack.is_backward)
      return reason == kInsideOperator && time / 3 < longest ? its_reason : reason;
    if (reason != kInsideOperator && time > longest)
      std::tie(longest, its_reason) = std::tie(time, reason);
    return reason;
  }

 private:
  std::map<std::pair<Index, CopyKernel>, std::pair<Time, CopyReasonNumber>> longest_;
};

std::vector<Finding> find_copy_kernels(const RunFacts& run) {
  const Trace& trace = run.trace;
  if (trace.frames.empty()) return {};
  std::vector<CopyKernel> kernels;
  kernels.reserve(trace.kernels.size());
  for (const Kernel& kernel : trace.kernels) kernels.push_back(copy_kernel_of(kernel));
  if (std::ranges::count(kernels, CopyKernel::kNone) == std::ssize(kernels)) return {};

  WorkByLine lines(run);
  ForwardCopies forward;
  const GpuOp* first_for_convolution = nullptr;
  lines.for_each_op([&](const GpuOp& op, const StackFacts& stack) {
    if (op.kind != OpKind::kKernel || stack.user == kNone || !lines.stacks.is_pytorch(stack))
      return;
    const CopyKernel kernel = kernels[trace.kernel_index_of(op)];
    if (kernel == CopyKernel::kNone) return;
    const Time time = trace.work_of(op).duration();
    const CopyReasonNumber reason =
        forward.reason_for(kernel, stack, copy_operator(trace.texts[stack.called]), time);
    // One change mends all the convolutions, so the first stands for them.
    if (reason == kForConvolution && first_for_convolution == nullptr) first_for_convolution = &op;
    lines.add(reason == kForConvolution ? *first_for_convolution : op, reason, 1, time, time);
  });
  return lines.findings(
      [](const LineWork& work) { return kCopyReasons[work.reason].least; },
      [&](const LineWork& work, Finding& finding) {
        const CopyReason& reason = kCopyReasons[work.reason];
        const std::string& called = trace.texts[lines.stack_of(work).called];
        finding.title = reason.what;
        finding.message = fmt::format(
            "{} {}, such as {}{}: {}.",
            work.reason == kForConvolution ? "This line and others launch" : "This line launches",
            reason.what, trace.kernel_of(lines.example_of(work)).label,
            called.empty() ? "" : " for " + safe_text(called), lines.describe_cost(work));
        finding.advice = reason.advice;
      });
}

}  // namespace

extern const Rule kCopyKernelRule = {
    .id = "copy-kernel", .judge_host = find_copy_kernels, .needs = {&Coverage::kernels}};

}  // namespace gprof::analyzer
