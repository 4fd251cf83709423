// memory-growth: what a line allocates in each step is never freed.
#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "analyzer/model/stacks.h"
#include "analyzer/rules/rules.h"
#include "analyzer/stats/host/memory_growth.h"
#include "analyzer/stats/kinds/stack_facts.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

// For each step. A list of losses takes 512 bytes, and would need a hundred million steps to
// matter.
constexpr std::uint64_t kGrowthForNote = 64 << 10;
constexpr std::uint64_t kGrowthForWarning = 1 << 20;
// A kept graph of autograd grows at every line of the model.
constexpr std::size_t kMostGrowingLines = 3;

const char* way_to_free(bool is_pytorch, format::FrameKind language) {
  if (is_pytorch) {
    return "Something keeps this line's tensors, such as a list. A view or a slice keeps the whole "
           "tensor, and a result "
           "with gradients keeps its graph: store .item(), .detach().cpu() or .detach().clone() "
           "instead.";
  }
  return language == format::FrameKind::kPython
             ? "Something keeps this line's arrays, such as a list, or a view of them. Drop it, or "
               "allocate once before the loop."
             : "Free it before the next step, or allocate once before the loop and use it again.";
}

std::vector<Finding> find_memory_growth(const RunFacts& run) {
  const Trace& trace = run.trace;
  std::vector<MemoryGrowth> lines = memory_growth(trace, run.steps);
  if (lines.empty()) return {};
  std::ranges::stable_sort(lines, std::greater(), &MemoryGrowth::per_step);
  const Stacks stacks(trace);
  std::vector<Finding> findings;
  for (const MemoryGrowth& line : lines) {
    if (line.per_step() < kGrowthForNote || findings.size() == kMostGrowingLines) break;
    const Frame& frame = trace.frames[line.frame];
    if (std::ranges::count(findings, place_of(trace, frame), &Finding::host) > 0) continue;
    std::string message = fmt::format(
        "What this line allocated and did not free grew by {} in {}, and was still growing at the "
        "end.",
        format_bytes(line.bytes), counted(line.steps, "step"));
    if (const std::uint64_t capacity = trace.gpus[line.gpu].info.memory_bytes; capacity != 0) {
      message += fmt::format(" That alone would fill the GPU's {} in {}.", format_bytes(capacity),
                             counted(capacity / line.per_step() + 1, "step"));
    }
    findings.push_back(
        {.severity = line.per_step() >= kGrowthForWarning ? Severity::kWarning : Severity::kNote,
         .title = fmt::format("memory grows by {} a step", format_bytes(line.per_step())),
         .message = std::move(message),
         .advice = way_to_free(stacks.is_pytorch(stacks.of(line.frame)), frame.kind),
         .example = trace.place_of(line.example),
         .host = place_of(trace, frame)});
  }
  return findings;
}

}  // namespace

extern const Rule kMemoryGrowthRule = {.id = "memory-growth", .judge_host = find_memory_growth};

}  // namespace gprof::analyzer
