// memory-growth: what a line allocates in each step is never freed.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <set>
#include <utility>

#include "analyzer/model/stacks.h"
#include "analyzer/rules/rules.h"
#include "analyzer/stats/host/memory_growth.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/stats/kinds/stack_facts.h"
#include "analyzer/text/name_parts.h"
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

std::set<std::string> names_in(std::string_view code) {
  std::set<std::string> names;
  std::string name;
  for (const char letter : std::string(code) + ' ') {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_') {
      name += letter;
    } else if (!name.empty()) {
      names.insert(std::exchange(name, {}));
    }
  }
  return names;
}

// A line of Python that stores what this stack's lines assign. Storing makes no CUDA call, so only
// its text tells, and the trace holds that only if the line was sampled or did other work.
std::optional<HostPlace> storing_line(const RunFacts& run, Index stack) {
  const Trace& trace = run.trace;
  const auto text_of = [&](Index line) {
    const std::string text = quote_of(trace, place_of(trace, trace.frames[line])).value_or("");
    return text.substr(0, text.find('#'));
  };
  std::set<std::string> assigned;
  std::set<std::pair<Index, Index>> functions;
  for (const Index line : run.frames.lines(stack)) {
    const std::string text = text_of(line);
    if (const std::size_t sign = text.find(" = "); sign != std::string::npos)
      assigned.merge(names_in(text.substr(0, sign)));
    functions.insert({trace.frames[line].file, trace.frames[line].function});
  }
  assigned.erase("self");
  for (Index line = 0; line < trace.frames.size(); ++line) {
    const Frame& frame = trace.frames[line];
    if (frame.kind != format::FrameKind::kPython || run.frames.line(line) != line ||
        !functions.contains({frame.file, frame.function})) {
      continue;
    }
    const std::string text = text_of(line);
    const std::size_t store =
        std::min({text.find(".append("), text.find("] = "), text.find(" += ")});
    if (store == std::string::npos || has_any(text, {".item()", ".cpu()", ".tolist()"})) continue;
    if (std::ranges::any_of(names_in(text.substr(store)),
                            [&](const std::string& name) { return assigned.contains(name); })) {
      return place_of(trace, frame);
    }
  }
  return std::nullopt;
}

std::vector<Finding> find_memory_growth(const RunFacts& run) {
  const Trace& trace = run.trace;
  std::vector<MemoryGrowth> lines = memory_growth(trace, run.frames, run.steps);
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
    const bool is_large = line.per_step() >= kGrowthForWarning;
    Finding& finding = findings.emplace_back(
        Finding{.severity = is_large ? Severity::kWarning : Severity::kNote,
                .title = fmt::format("memory grows by {} a step", format_bytes(line.per_step())),
                .message = std::move(message),
                .advice = way_to_free(stacks.is_pytorch(stacks.of(line.frame)), frame.kind),
                .example = trace.place_of(line.example),
                .host = place_of(trace, frame),
                .is_fatal = is_large && run.ran_out_of_memory(line.process)});
    if (const std::optional<HostPlace> store = storing_line(run, line.frame);
        store && store != finding.host) {
      finding.title += ", perhaps kept at " + place_in_words(*store);
      finding.related.push_back(*store);
    }
  }
  return findings;
}

}  // namespace

extern const Rule kMemoryGrowthRule = {.id = "memory-growth", .judge_host = find_memory_growth};

}  // namespace gprof::analyzer
