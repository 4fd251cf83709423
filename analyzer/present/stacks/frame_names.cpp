#include "analyzer/present/stacks/frame_names.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/text/kind_names.h"
#include "analyzer/text/safe_text.h"

namespace gprof::analyzer {

constexpr std::size_t kLongestFrameName = 120;

StackRole role_of(const Frame& frame) {
  using enum format::FrameKind;
  if (frame.kind == kOperator || frame.kind == kBackward) return StackRole::kOperator;
  if (frame.kind == kModule) return StackRole::kModule;
  return frame.is_users ? StackRole::kUsers : StackRole::kLibrary;
}

std::string function_name(const Trace& trace, const Frame& frame) {
  const std::string& name = trace.texts[frame.function];
  return name.empty() ? "unknown function" : elide_middle(safe_text(name), kLongestFrameName);
}

std::string file_and_line(std::string_view path, std::uint32_t line) {
  path.remove_prefix(path.rfind('/') + 1);
  const std::string file = elide_middle(safe_text(path), kLongestFrameName);
  return line == 0 ? file : fmt::format("{}:{}", file, line);
}

std::string frame_name(const Trace& trace, const Frame& frame) {
  if (frame.file == 0) return function_name(trace, frame);
  return fmt::format("{} ({})", function_name(trace, frame),
                     file_and_line(trace.texts[frame.file], frame.line));
}

std::string brief_name(const Trace& trace, const Frame& frame) {
  if (role_of(frame) != StackRole::kUsers || frame.line == 0) return frame_name(trace, frame);
  return file_and_line(trace.texts[frame.file], frame.line) + " " + function_name(trace, frame);
}

std::string op_name(const Trace& trace, const GpuOp& op) {
  if (op.kind == OpKind::kKernel) return trace.kernel_of(op).label;
  if (op.kind == OpKind::kMemset) return "memset";
  return fmt::format("copy {}", name_of(trace.transfers[op.detail].kind));
}

std::string why_no_stacks(const Trace& trace) {
  if (std::ranges::any_of(trace.processes, &Process::has_stacks)) return {};
  if (!trace.coverage.source.empty()) return "the imported file holds no host stacks";
  if (trace.contexts.empty()) return "the run has no GPU work, and so no host stacks";
  return "this trace holds no host stacks: it was recorded with --no-stacks, or by an older "
         "gprof-collect";
}

}  // namespace gprof::analyzer
