#include "analyzer/stats/host/frame_facts.h"

#include <algorithm>
#include <array>
#include <map>
#include <string_view>
#include <tuple>

#include "collector/format/user_code.h"

namespace gprof::analyzer {
namespace {

struct ActivityMark {
  std::string_view file;  // a part of its path
  IdleCause activity;
  std::string_view function = {};  // unless empty, only this one
};

// Compiled code also runs through a compiler's package, so only the files that compile are here.
constexpr auto kActivityMarks = std::to_array<ActivityMark>({
    {"torch/utils/data/", IdleCause::kDataLoader},
    {"torchdata/", IdleCause::kDataLoader},
    {"tensorflow/python/data/", IdleCause::kDataLoader},
    {"grain/_src/", IdleCause::kDataLoader},
    {"nvidia/dali/", IdleCause::kDataLoader},
    {"torch/_dynamo/convert_frame.py", IdleCause::kCompiling},
    {"torch/_inductor/compile_fx.py", IdleCause::kCompiling},
    {"torch/_inductor/async_compile.py", IdleCause::kCompiling},
    {"torch/_inductor/runtime/benchmarking.py", IdleCause::kCompiling},
    {"torch/_inductor/runtime/triton_heuristics.py", IdleCause::kCompiling, "precompile"},
    {"torch/utils/cpp_extension.py", IdleCause::kCompiling},
    {"triton/compiler/compiler.py", IdleCause::kCompiling, "compile"},
    {"triton/compiler/compiler.py", IdleCause::kCompiling, "_init_handles"},
    {"triton/runtime/jit.py", IdleCause::kCompiling, "_do_compile"},
    {"triton/runtime/build.py", IdleCause::kCompiling},
    {"triton/runtime/autotuner.py", IdleCause::kCompiling, "_bench"},
    {"jax/_src/compiler.py", IdleCause::kCompiling},
    {"jax/_src/interpreters/mlir.py", IdleCause::kCompiling},
    {"jax/_src/interpreters/partial_eval.py", IdleCause::kCompiling},
    {"/compiler_lock.py", IdleCause::kCompiling},  // Numba's
    {"numba/cuda/dispatcher.py", IdleCause::kCompiling, "compile"},
    {"cupy/cuda/compiler.py", IdleCause::kCompiling},
    {"libnvrtc.", IdleCause::kCompiling},
    {"libnvrtc_static.", IdleCause::kCompiling},
    {"libnvJitLink.", IdleCause::kCompiling},
    {"libnvJitLink_static.", IdleCause::kCompiling},
    {"libnvidia-ptxjitcompiler.", IdleCause::kCompiling},
    {"importlib._bootstrap", IdleCause::kImporting},
    {"torch/serialization.py", IdleCause::kFile},
    {"torch/distributed/checkpoint/", IdleCause::kFile},
    {"safetensors/", IdleCause::kFile},
    {"torch/autograd/graph.py", IdleCause::kHostCode},
    {"torch/autograd/__init__.py", IdleCause::kHostCode},
});

// A Python function may go by its qualified name, as in "Autotuner._bench".
bool is_function(std::string_view name, std::string_view wanted) {
  return name.substr(name.rfind('.') + 1) == wanted;
}

constexpr auto kFrameworkMarks = std::to_array<std::pair<std::string_view, Framework>>({
    {"torch/", Framework::kPyTorch},
    {"libtorch", Framework::kPyTorch},
    {"/jax/", Framework::kJax},
    {"/jaxlib/", Framework::kJax},
    {"/jax_plugins/", Framework::kJax},
    {"/cupy", Framework::kCuPy},
    {"/numba", Framework::kNumba},
});

// What one function of an installed package says of the stacks that pass through it.
struct InstalledFunction {
  std::optional<IdleCause> activity;
  std::optional<Framework> framework;
  bool enters_dynamo = false;
  bool runs_compiled = false;
};

InstalledFunction installed_function(std::string_view file, std::string_view function,
                                     bool is_generated) {
  const auto has = [&](std::string_view part) { return file.find(part) != std::string_view::npos; };
  InstalledFunction marks{// Optimizers pass through that file too, to switch compiling off.
                          .enters_dynamo = has("torch/_dynamo/eval_frame.py") &&
                                           is_function(function, "compile_wrapper"),
                          .runs_compiled = has("torch/_inductor/") || has("torch/_functorch/") ||
                                           has("torch/fx/") || is_generated};
  const auto* const activity = std::ranges::find_if(kActivityMarks, [&](const ActivityMark& mark) {
    return has(mark.file) && (mark.function.empty() || is_function(function, mark.function));
  });
  if (activity != kActivityMarks.end()) marks.activity = activity->activity;
  for (const auto& [part, framework] : kFrameworkMarks) {
    if (has(part)) marks.framework = framework;
  }
  return marks;
}

bool has_pytorch_kernels(const Trace& trace) {
  return std::ranges::any_of(trace.kernels, [](const Kernel& kernel) {
    return kernel.name.find("at::native::") != std::string::npos;
  });
}

}  // namespace

FrameFacts::FrameFacts(const Trace& trace) : facts_(trace.frames.size() + 1) {
  using format::FrameKind;
  std::map<std::tuple<Index, std::uint32_t, Index>, Index> known_lines;
  std::map<std::pair<Index, Index>, InstalledFunction> functions;
  std::map<Index, std::optional<bool>> generated_files;  // asking is slow
  for (Index index = 0; index < trace.frames.size(); ++index) {
    const Frame& frame = trace.frames[index];
    Facts& own = facts_[index] = at(frame.caller);
    if (frame.kind == FrameKind::kPython) usual_ = std::max(usual_, Framework::kPython);
    // A loader or a compiler is still at work while it calls the user's code. An import is not:
    // the whole program may run inside one.
    const bool is_loose = !own.activity || own.activity == IdleCause::kImporting ||
                          own.activity == IdleCause::kHostCode;
    if (frame.is_users) {
      own.line =
          known_lines.try_emplace({frame.file, frame.line, frame.function}, index).first->second;
      own.outer = frame.caller;
      own.operation = kNone;
      own.framework =
          frame.kind == FrameKind::kNative ? std::optional(Framework::kCuda) : std::nullopt;
      if (is_loose) own.activity.reset();
    } else if (frame.kind == FrameKind::kBackward || frame.kind == FrameKind::kOperator) {
      if (own.operation == kNone || frame.kind == FrameKind::kBackward) own.operation = index;
      own.is_backward = own.is_backward || frame.kind == FrameKind::kBackward;
      own.framework = Framework::kPyTorch;
    } else {
      const auto [entry, is_new] = functions.try_emplace({frame.file, frame.function});
      InstalledFunction& marks = entry->second;
      if (is_new) {
        const std::string& file = trace.texts[frame.file];
        std::optional<bool>& is_generated = generated_files[frame.file];
        if (!is_generated) is_generated = format::is_generated_file(file);
        marks = installed_function(file, trace.texts[frame.function], *is_generated);
      }
      if (marks.activity && is_loose && own.activity != IdleCause::kImporting)
        std::tie(own.activity, own.activity_line) = std::tie(marks.activity, own.line);
      if (marks.enters_dynamo && own.compiled_at == kNone) own.compiled_at = own.line;
      has_compiled_calls_ = has_compiled_calls_ || marks.enters_dynamo;
      own.is_compiled = own.is_compiled || marks.runs_compiled;
      if (marks.framework) usual_ = *(own.framework = marks.framework);
    }
  }
  if (has_pytorch_kernels(trace)) usual_ = Framework::kPyTorch;
}

std::vector<Index> FrameFacts::lines(Index frame) const {
  std::vector<Index> path;
  for (; line(frame) != kNone; frame = at(frame).outer) path.push_back(line(frame));
  return path;
}

Framework FrameFacts::framework(Index frame) const {
  return at(frame).framework.value_or(usual_);
}

}  // namespace gprof::analyzer
