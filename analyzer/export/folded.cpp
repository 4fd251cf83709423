// Folded stacks, as flamegraph.pl and speedscope read them: "outer;inner;leaf NANOSECONDS".
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/export/formats.h"
#include "analyzer/present/stacks/stack_tree.h"

namespace gprof::analyzer {
namespace {

// The format has no escapes. Safe text is on one line already.
std::string folded_frame(const StackLabel& label) {
  std::string text = label.name;
  if (!label.place.file.empty()) {
    text += fmt::format(" ({})", file_and_line(label.place.file, label.place.line));
  }
  std::ranges::replace(text, ';', ',');
  // flamegraph.pl would take a number at the end of a leaf for the time of an earlier run.
  const std::size_t last = text.find_last_not_of("0123456789.");
  if (last != std::string::npos && text[last] == ' ') text[last] = '_';
  return text.empty() ? "unnamed" : text;
}

void write_folded_tree(const StackTree& tree, std::string_view root, std::ostream& out) {
  std::vector<std::string> frames;
  frames.reserve(tree.labels.size());
  for (const StackLabel& label : tree.labels) frames.push_back(folded_frame(label));
  std::vector<std::string_view> stack;
  for (const StackTree::Node& leaf : tree.nodes) {
    if (leaf.own.time == 0 || !out) continue;
    stack.clear();
    for (const auto* node = &leaf; node->parent != kNone; node = &tree.nodes[node->parent]) {
      stack.emplace_back(frames[node->label]);
    }
    stack.push_back(root);
    out << fmt::format("{} {}\n", fmt::join(stack.rbegin(), stack.rend(), ";"), leaf.own.time);
  }
}

Caveats write_folded(const ExportInput& input, std::ostream& out) {
  const Trace& trace = input.trace;
  const std::string& table = input.options.table;
  if (!table.empty() && table != "gpu" && table != "idle") {
    throw ExportError(fmt::format("--table takes gpu or idle, and got '{}'", table));
  }
  StackScope scope = StackScope::during(trace, trace.chosen);
  scope.processes = input.processes;
  if (table != "idle") {
    StackTree tree;
    add_gpu_time(trace, input.analysis.shape_medians, scope, tree);
    write_folded_tree(tree, "GPU busy", out);
  }
  if (table != "gpu") {
    StackTree tree;
    add_idle_time(trace, scope, tree);
    write_folded_tree(tree, "GPU idle", out);
  }
  Caveats caveats;
  if (const std::string why = why_no_stacks(trace); !why.empty()) {
    caveats.push_back(input.options.on_command_line ? why : "the trace holds no host stacks");
  }
  if (table != "gpu" && !input.analysis.times.has_idle_times) {
    caveats.emplace_back("idle time is left out: the file does not say when its work began");
  }
  return caveats;
}

}  // namespace

extern const ExportFormat kFoldedFormat = {
    .name = "folded",
    .extension = ".folded",
    .write = write_folded,
    .scope = ExportScope::kSomeProcesses,
    .own_options = "--table",
    .description = "Stacks of GPU time and idle time, for flame graphs"};

}  // namespace gprof::analyzer
