// unfused-kernels: a line launches a row of simple kernels, each of which reads what the last
// wrote.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "analyzer/rules/copy_operators.h"
#include "analyzer/rules/line_work.h"
#include "analyzer/rules/rules.h"
#include "analyzer/stats/kinds/kernel_kinds.h"
#include "analyzer/text/library_kernels.h"
#include "analyzer/text/name_parts.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kShortestRow = 4;
constexpr std::size_t kLongestRow = 4096;   // a longer one is judged in pieces
constexpr Time kEmptyKernel = 2'000;        // what a kernel takes however little it does
constexpr Time kLongestGapInARow = 30'000;  // the host's cost of one operator is less

struct RowReason {
  LeastShares least;
  const char* advice = "";
};

enum RowReasonNumber : std::uint32_t {
  kOwnArithmetic,
  kOptimizersLoop,
  kOwnLoop,
  kModelsArithmetic,
  kSorting
};

constexpr auto kRowReasons = std::to_array<RowReason>(
    {{{0.015, 0.03},
      "Put these operators in a function under @torch.compile, which fuses them and can be "
      "captured in a graph. "
      "Or call one that does it all, such as F.rms_norm, F.gelu or "
      "F.scaled_dot_product_attention."},
     {{0.015, 0.03},
      "The optimizer updates one tensor at a time. Give it fused=True or foreach=True; in one of "
      "your own, use "
      "the torch._foreach_ operators."},
     {{0.015, 0.03},
      "The loop takes one tensor at a time. Give the whole list to one of the torch._foreach_ "
      "operators, such as torch._foreach_add_."},
     {{0.05, 2},
      "They come from inside a model or a library's function. torch.compile can fuse them."},
     {{0.01, 2},
      "Sorting passes over all the data several times. If only the largest values matter, as in "
      "sampling, take "
      "them with torch.topk."}});

// What a kernel can be part of.
enum class RowPart : std::uint8_t { kNone, kArithmetic, kCopy };

RowPart row_part_of(const Kernel& kernel) {
  // What a compiler generated is fused already.
  if (!is_library_kernel(kernel) || kernel.name.starts_with("triton_")) return RowPart::kNone;
  const std::string name = in_small_letters(split_name(kernel.name).qualified);
  // These move data between tensors, as into a cache, and are no step of a formula.
  if (has_any(name, {"index_elementwise", "scatter"})) return RowPart::kNone;
  const WorkKind kind = kind_of(kernel);
  if (kind == WorkKind::kCopy) return RowPart::kCopy;
  const bool is_simple =
      kind == WorkKind::kElementwise || kind == WorkKind::kReduction || has_any(name, {"softmax"});
  return is_simple ? RowPart::kArithmetic : RowPart::kNone;
}

// Kernels that follow each other on one stream, from one call of one function of the user's.
class KernelRow {
 public:
  // `blamed` gathers the frames of the user's that have a row in their forward pass.
  KernelRow(const Trace& trace, WorkByLine& lines, std::set<Index>& blamed)
      : trace_(&trace), lines_(&lines), blamed_(&blamed) {}

  void add(const GpuOp& op, const StackFacts& stack, RowReasonNumber reason) {
    const Frame& frame = trace_->frames[stack.user];
    // A function's own arithmetic may take several lines.
    const Source source{frame.caller, frame.function, reason == kOwnArithmetic ? 0 : frame.line,
                        reason, stack.is_backward};
    if (source != source_ || ops_.size() == kLongestRow) close();
    source_ = source;
    ops_.push_back(&op);
  }

  void close() {
    if (const GpuOp* line = ops_.size() >= kShortestRow ? line_to_blame() : nullptr) {
      Time time = 0;
      Time gaps = 0;
      for (std::size_t at = 0; at < ops_.size(); ++at) {
        add_capped(time, time_of(at));
        if (at > 0)
          gaps +=
              std::clamp<Time>(ops_[at]->span.start - ops_[at - 1]->span.end, 0, kLongestGapInARow);
      }
      Time stake = time - fused_time();
      add_capped(stake, gaps);
      const bool is_own_loop = source_.reason == kOwnArithmetic && loops_over_tensors();
      lines_->add(*line, is_own_loop ? kOwnLoop : source_.reason, ops_.size(), time, stake);
    }
    ops_.clear();
  }

 private:
  struct Source {
    Index caller = kNone;
    Index function = 0;
    std::uint32_t line = 0;
    RowReasonNumber reason = kOwnArithmetic;
    bool is_backward = false;

    bool operator==(const Source&) const = default;
  };

  [[nodiscard]] Time time_of(std::size_t at) const { return trace_->work_of(*ops_[at]).duration(); }

  // The length of the shortest sequence of kernels that the row repeats, as a loop over tensors
  // does.
  [[nodiscard]] std::size_t period() const {
    std::vector<std::size_t> border(ops_.size());  // as in Knuth, Morris and Pratt's search
    for (std::size_t at = 1, length = 0; at < ops_.size(); border[at++] = length) {
      const auto matches = [&] {
        return trace_->kernel_index_of(*ops_[at]) == trace_->kernel_index_of(*ops_[length]);
      };
      while (length > 0 && !matches()) length = border[length - 1];
      if (matches()) ++length;
    }
    const std::size_t shortest = ops_.size() - border.back();
    return 2 * shortest <= ops_.size() ? shortest : ops_.size();
  }

  // The same kernels from the same lines, again and again, on tensors of different sizes.
  [[nodiscard]] bool loops_over_tensors() const {
    const std::size_t round = period();
    bool sizes_differ = false;
    for (std::size_t at = round; at < ops_.size(); ++at) {
      const GpuOp& earlier = *ops_[at - round];
      if (lines_->stacks.of(*ops_[at]).user != lines_->stacks.of(earlier).user) return false;
      sizes_differ = sizes_differ || trace_->shape_of(*ops_[at]) != trace_->shape_of(earlier);
    }
    return sizes_differ;
  }

  // One kernel must still pass over each round's data, as the longest of that round does.
  [[nodiscard]] Time fused_time() const {
    const std::size_t round = period();
    Time moving = 0;
    Time first = 0;
    for (std::size_t start = 0; start < ops_.size(); start += round) {
      Time longest = 0;
      for (std::size_t at = start; at < std::min(start + round, ops_.size()); ++at)
        longest = std::max(longest, time_of(at));
      if (start == 0) first = std::min(longest, kEmptyKernel);
      add_capped(moving, std::max<Time>(longest - kEmptyKernel, 0));
    }
    add_capped(moving, first);
    return moving;
  }

  // The first launch of the line that has most of them.
  [[nodiscard]] const GpuOp& busiest_line() const {
    std::map<Index, std::pair<std::size_t, const GpuOp*>> by_frame;
    for (const GpuOp* op : ops_)
      ++by_frame.try_emplace(lines_->stacks.of(*op).user, 0, op).first->second.first;
    return *std::ranges::max_element(by_frame, {}, [](const auto& line) {
              return line.second.first;
            })->second.second;
  }

  // Null for the backward pass of two or three operators, which is a row however they are written.
  const GpuOp* line_to_blame() {
    if (!source_.is_backward) {
      const GpuOp& busiest = busiest_line();
      blamed_->insert(lines_->stacks.of(busiest).user);
      return &busiest;
    }
    const auto forward = std::ranges::find_if(
        ops_, [&](const GpuOp* op) { return blamed_->contains(lines_->stacks.of(*op).user); });
    return forward == ops_.end() ? nullptr : *forward;
  }

  const Trace* trace_;
  WorkByLine* lines_;
  std::set<Index>* blamed_;
  Source source_;
  std::vector<const GpuOp*> ops_;
};

std::optional<RowReasonNumber> reason_for_row(RowPart part, const StackFacts& stack,
                                              std::string_view called) {
  if (stack.author == Author::kUser && (called == "aten::sort" || called == "aten::argsort"))
    return kSorting;
  if (part == RowPart::kNone) return std::nullopt;
  if (stack.in_optimizer && stack.author != Author::kPackage) return kOptimizersLoop;
  // A loss or attention is one call already.
  if (has_any(called, {"_loss", "Loss"}) || stack.operator_kind != WorkKind::kOther)
    return std::nullopt;
  // A change of layout is for copy-kernel, and the user did not ask for autocast's casts.
  const CopyOperator copy = copy_operator(called);
  if (part == RowPart::kCopy && copy != CopyOperator::kCast && copy != CopyOperator::kJoin)
    return std::nullopt;
  return stack.author == Author::kUser ? kOwnArithmetic : kModelsArithmetic;
}

std::vector<Finding> find_unfused_kernels(const RunFacts& run) {
  const Trace& trace = run.trace;
  if (trace.frames.empty()) return {};
  std::vector<RowPart> parts;
  parts.reserve(trace.kernels.size());
  for (const Kernel& kernel : trace.kernels) parts.push_back(row_part_of(kernel));
  if (std::ranges::count(parts, RowPart::kNone) == std::ssize(parts)) return {};

  WorkByLine lines(run);
  std::set<Index> blamed;
  std::vector<KernelRow> rows(trace.streams.size(), KernelRow(trace, lines, blamed));
  lines.for_each_op([&](const GpuOp& op, const StackFacts& stack) {
    if (op.kind == OpKind::kMemset) return;  // a reduction or a sort clears its counters
    std::optional<RowReasonNumber> reason;
    if (op.kind == OpKind::kKernel && stack.user != kNone && lines.stacks.is_pytorch(stack))
      reason = reason_for_row(parts[trace.kernel_index_of(op)], stack, trace.texts[stack.called]);
    if (reason) {
      rows[op.stream].add(op, stack, *reason);
    } else {
      rows[op.stream].close();
    }
  });
  for (KernelRow& row : rows) row.close();

  return lines.findings(
      [](const LineWork& work) { return kRowReasons[work.reason].least; },
      [&](const LineWork& work, Finding& finding) {
        const std::uint64_t length = (work.launches + work.occasions / 2) / work.occasions;
        finding.title = work.reason == kSorting
                            ? fmt::format("a full sort, in {} kernels", length)
                            : fmt::format("{} simple kernels in a row could be one", length);
        finding.message = fmt::format(
            "This line{} launches {} kernels in a row, such as {}: {}. One kernel would save "
            "all but the longest of each row, and the gaps between them.",
            work.reason == kOwnArithmetic ? ", with any next to it," : "", length,
            trace.kernel_of(lines.example_of(work)).label, lines.describe_cost(work));
        finding.advice = kRowReasons[work.reason].advice;
        if (work.reason == kSorting) finding.may_rise = run.may_rise(work.stake);
      });
}

}  // namespace

extern const Rule kUnfusedKernelsRule = {
    .id = "unfused-kernels", .judge_host = find_unfused_kernels, .needs = {&Coverage::kernels}};

}  // namespace gprof::analyzer
