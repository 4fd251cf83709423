#include "analyzer/stats/host/frame_facts.h"

#include <array>
#include <map>
#include <string_view>
#include <tuple>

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
    {"libnvJitLink.", IdleCause::kCompiling},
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

std::optional<IdleCause> marked_activity(std::string_view file, std::string_view function) {
  for (const ActivityMark& mark : kActivityMarks) {
    if (file.find(mark.file) == std::string_view::npos) continue;
    if (mark.function.empty() || is_function(function, mark.function)) return mark.activity;
  }
  return std::nullopt;
}

}  // namespace

FrameFacts::FrameFacts(const Trace& trace) : facts_(trace.frames.size() + 1) {
  std::map<std::tuple<Index, std::uint32_t, Index>, Index> lines;
  std::map<std::pair<Index, Index>, std::optional<IdleCause>> marks;
  for (Index index = 0; index < trace.frames.size(); ++index) {
    const Frame& frame = trace.frames[index];
    Facts& own = facts_[index] = at(frame.caller);
    // A loader or a compiler is still at work while it calls the user's code. An import is not:
    // the whole program may run inside one.
    const bool is_loose = !own.activity || own.activity == IdleCause::kImporting ||
                          own.activity == IdleCause::kHostCode;
    if (frame.is_users) {
      own.line = lines.try_emplace({frame.file, frame.line, frame.function}, index).first->second;
      own.operation = kNone;
      if (is_loose) own.activity.reset();
    } else if (frame.kind == format::FrameKind::kBackward) {
      own.operation = index;
      own.is_backward = true;
    } else if (frame.kind == format::FrameKind::kOperator) {
      if (own.operation == kNone) own.operation = index;
    } else if (is_loose && own.activity != IdleCause::kImporting) {
      const auto [mark, is_new] = marks.try_emplace({frame.file, frame.function});
      if (is_new)
        mark->second = marked_activity(trace.texts[frame.file], trace.texts[frame.function]);
      if (mark->second) own.activity = mark->second;
    }
  }
}

}  // namespace gprof::analyzer
