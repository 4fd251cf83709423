#include "analyzer/stats/kinds/stack_facts.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "analyzer/text/name_parts.h"

namespace gprof::analyzer {
namespace {

// What a frame in a file of Python that is not the user's does to the facts.
struct InstalledFile {
  Author author = Author::kUser;
  bool is_optimizer = false;
  bool runs_model = false;
};

InstalledFile installed_file(std::string_view path) {
  constexpr std::string_view kPackages = "-packages/";
  if (const std::size_t at = path.rfind(kPackages); at != std::string_view::npos) {
    path.remove_prefix(at + kPackages.size());
  } else if (const std::size_t own = path.rfind("/torch/");
             own != std::string_view::npos && !has_any(path, {"/lib/python", "/hub/"})) {
    path.remove_prefix(own + 1);
  } else if (has_any(path, {"torchinductor"})) {
    return {Author::kTorch};
  } else if (!path.ends_with(".py") || has_any(path, {"/lib/python"})) {
    return {};
  }
  if (!path.starts_with("torch/"))
    return {path.starts_with("einops/") ? Author::kUser : Author::kPackage};
  const bool is_thin =
      has_any(path, {"functional.py", "/_tensor.py", "/_jit_internal.py", "/_ops.py",
                     "/overrides.py", "/_device.py", "/_contextlib.py"});
  return {is_thin ? Author::kUser : Author::kTorch, path.starts_with("torch/optim/"),
          path.starts_with("torch/nn/") || path.starts_with("torch/autograd/")};
}

}  // namespace

Stacks::Stacks(const Trace& trace) : trace_(trace) {
  using format::FrameKind;
  uses_pytorch_ = std::ranges::any_of(trace.kernels, [](const Kernel& kernel) {
    return has_any(kernel.name, {"at::native::", "2at6native"});
  });
  std::vector<std::optional<InstalledFile>> files(trace.frames.empty() ? 0 : trace.texts.size());
  facts_.reserve(trace.frames.size());
  for (const Frame& frame : trace.frames) {
    StackFacts facts = of(frame.caller);
    const std::string& function = trace.texts[frame.function];
    if (frame.is_users) {
      facts = {.user = static_cast<Index>(facts_.size()), .in_optimizer = facts.in_optimizer};
    } else if (frame.kind == FrameKind::kOperator) {
      uses_pytorch_ = true;
      if (facts.called == 0) facts.called = frame.function;
      if (has_any(function, {"convolution", "conv1d", "conv2d", "conv3d"}))
        facts.operator_kind = WorkKind::kConvolution;
      if (has_any(function, {"scaled_dot_product", "_attention_"}))
        facts.operator_kind = WorkKind::kAttention;
    } else if (frame.kind == FrameKind::kBackward) {
      if (facts.called == 0) facts.called = frame.function;
      facts.is_backward = true;
      facts.in_optimizer = false;
    } else if (frame.kind == FrameKind::kPython) {
      std::optional<InstalledFile>& file = files[frame.file];
      if (!file) file = installed_file(trace.texts[frame.file]);
      facts.author = std::max(facts.author, file->author);
      // A step may be given a closure, which runs the model.
      facts.in_optimizer = file->is_optimizer || (facts.in_optimizer && !file->runs_model);
    }
    facts_.push_back(facts);
  }
}

bool Stacks::is_pytorch(const StackFacts& stack) const {
  return uses_pytorch_ &&
         (stack.user == kNone || trace_.frames[stack.user].kind != format::FrameKind::kNative);
}

}  // namespace gprof::analyzer
