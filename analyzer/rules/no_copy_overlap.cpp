// no-copy-overlap: a loop copies and computes by turns, though the GPU could do both at once.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analyzer/rules/rules.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::uint64_t kLeastSerialRounds = 3;
constexpr double kMostOverlap = 0.05;  // of the shorter of copying and computing

constexpr Advice kOverlapAdvice = {
    .cuda =
        "If one round does not need the last one's results, give rounds their own streams "
        "and buffers, and copy pinned memory with cudaMemcpyAsync.",
    .python =
        "If one round does not need the last one's results, copy the next one's data from pinned "
        "memory on a stream of its own.",
    .pytorch =
        "Copy the next batch while this one computes: from pinned memory, with non_blocking=True, "
        "under a torch.cuda.Stream of its own.",
    .jax = "Call jax.device_put() on the next batch before you use this one's result."};

// The large host copies and the kernels of one context.
struct Pipeline {
  Time upload = 0;
  Time download = 0;
  Time compute = 0;
  Time together = 0;                // the union of the three
  std::uint64_t rounds = 0;         // in which a kernel of a loop followed a copy
  std::uint64_t upload_rounds = 0;  // and that copy brought in data
  Index example = kNone;
  LineTally lines;  // of the copies in the loop

  void add(const GpuOp& op, Index row, const Transfer* copy, bool in_loop) {
    together += any_.advance(op.span).duration();
    if (copy == nullptr) {
      compute += kernels_.advance(op.span).duration();
      if (!undisturbed_) copied_ = uploaded_ = false;
      undisturbed_ = true;
      if (std::exchange(copied_, false)) ++rounds;
      if (std::exchange(uploaded_, false)) ++upload_rounds;
      return;
    }
    const bool up = is_upload(*copy);
    (up ? upload : download) += (up ? uploads_ : downloads_).advance(op.span).duration();
    copies_ += both_ways_.advance(op.span).duration();
    if (!in_loop) return;
    if (example == kNone) example = row;
    copied_ = true;
    uploaded_ = uploaded_ || up;
    add_capped(looping_copies_, op.span.duration());
  }

  // The profiler drains the GPU to measure, so this round proves nothing.
  void disturb() { undisturbed_ = false; }

  [[nodiscard]] bool is_serial() const {
    const Time overlap = copies_ + compute - together;
    return rounds >= kLeastSerialRounds && overlap <= kMostOverlap * std::min(copies_, compute);
  }

  // The longest of the three can hide the others, but only copies in the loop can be hidden.
  [[nodiscard]] Time stake() const { return together - std::max({upload, download, compute}); }
  [[nodiscard]] Time looping_stake() const { return std::min(stake(), looping_copies_); }

 private:
  Frontier any_, kernels_, uploads_, downloads_, both_ways_;
  Time copies_ = 0;
  Time looping_copies_ = 0;
  bool copied_ = false;
  bool uploaded_ = false;
  bool undisturbed_ = true;
};

std::optional<Finding> find_no_copy_overlap(const RunFacts& run) {
  const Trace& trace = run.trace;
  const auto is_large = [](const Transfer& copy) { return copy.bytes > kSmallCopyBytes; };
  if (std::cmp_less(std::ranges::count_if(trace.transfers, is_large), kLeastSerialRounds))
    return std::nullopt;
  std::vector<Pipeline> pipelines(trace.contexts.size());
  run.for_each_op([&](const GpuOp& op, Index row, std::optional<Time> gap) {
    Pipeline& pipeline = pipelines[trace.streams[op.stream].context];
    if (!gap) pipeline.disturb();
    const bool in_loop = (op.kind == OpKind::kCopy || !run.loops.empty()) &&
                         run.in_loop(trace.context_of(op).process, op.span.start);
    if (!in_loop && !run.loops.empty()) return;
    if (op.kind == OpKind::kKernel) return pipeline.add(op, row, nullptr, false);
    const Transfer* copy = host_copy_of(trace, op);
    if (copy == nullptr || copy->bytes <= kSmallCopyBytes) return;
    if (is_upload(*copy) && run.in_check(trace.context_of(op).process, op.span.start)) return;
    pipeline.add(op, row, copy, in_loop);
    if (in_loop) pipeline.lines.add(trace.stack_of(op), op.span.duration());
  });
  std::erase_if(pipelines, [](const Pipeline& pipeline) { return !pipeline.is_serial(); });
  Time stake = 0;
  Time looping_stake = 0;
  for (const Pipeline& pipeline : pipelines) {
    add_capped(stake, pipeline.stake());
    add_capped(looping_stake, pipeline.looping_stake());
  }
  const std::optional<Severity> severity = run.severity_of(looping_stake);
  if (!severity) return std::nullopt;

  const Pipeline& worst = *std::ranges::max_element(pipelines, {}, &Pipeline::stake);
  std::vector<std::string> parts = {format_duration(worst.compute) + " in kernels"};
  if (worst.upload > 0) parts.push_back(format_duration(worst.upload) + " in copies to the GPU");
  if (worst.download > 0) parts.push_back(format_duration(worst.download) + " in copies back");
  Finding finding{
      // A loop that only reads results back may well need each before it goes on.
      .severity = worst.upload_rounds >= kLeastSerialRounds ? *severity : Severity::kNote,
      .ratio = static_cast<double>(worst.together) /
               static_cast<double>(std::max<Time>(1, worst.together - worst.stake())),
      .title = "copies and kernels take turns, and never overlap",
      .message = fmt::format(
          "A loop copied and then computed, {} or more, with next to no overlap. It took {}. The "
          "GPU can do these at once.",
          counted(worst.rounds, "time"), list_all(parts)),
      .advice = kOverlapAdvice.in(run.frames.framework(worst.lines.main_stack(run.frames))),
      .example = run.trace.place_of(worst.example),
      .time_at_stake = stake};
  worst.lines.blame(trace, run.frames, finding);
  return finding;
}

}  // namespace

extern const Rule kNoCopyOverlapRule = {.id = "no-copy-overlap",
                                        .judge_run = find_no_copy_overlap,
                                        .needs = {&Coverage::copies, &Coverage::overlap}};

}  // namespace gprof::analyzer
