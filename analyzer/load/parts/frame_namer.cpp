#include "analyzer/load/parts/frame_namer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "analyzer/load/parts/native_names.h"
#include "analyzer/text/kernel_names.h"
#include "collector/format/user_code.h"

namespace gprof::analyzer {
namespace {

using format::FrameKind;
using Role = NamedFrame::Role;

constexpr std::string_view kCommandFile = "<string>";  // of `python -c`

// What pip writes for a package's command: it only calls into the package.
bool is_entry_script(std::string_view file) {
  const std::size_t name = file.rfind('/') + 1;
  return file.substr(0, name).ends_with("/bin/") && !file.ends_with(".py");
}

// These run a program, or work for one.
bool may_be_program(std::string_view package) {
  constexpr auto kOthers = std::to_array<std::string_view>(
      {"/torch",  "/triton",   "/jax",     "/cupy",   "/numba",   "/numpy",   "/tqdm",
       "/click",  "/typer",    "/fire",    "/absl",   "/hydra",   "/_pytest", "/pytest",
       "/pluggy", "/coverage", "/debugpy", "/uvloop", "/uvicorn", "/gunicorn"});
  return package.find('/') != std::string_view::npos &&
         std::ranges::none_of(kOthers, [&](auto other) { return package.ends_with(other); });
}

// The wrappers around a module's forward(), and around a compiled graph.
bool is_torch_wrapper(std::string_view file, std::string_view function) {
  if (file.ends_with("/_aot_autograd/runtime_wrappers.py") ||
      file.ends_with("/_aot_autograd/utils.py"))
    return true;
  function.remove_prefix(function.rfind('.') + 1);
  return file.ends_with("torch/nn/modules/module.py") &&
         (function == "_wrapped_call_impl" || function == "_call_impl" || function == "inner");
}

}  // namespace

FrameNamer::FrameNamer(std::span<Part* const> parts, Trace& trace, TextTable& texts)
    : trace_(trace), texts_(texts) {
  std::set<Index> kernels;
  for (const LaunchConfig& config : std::span(trace.configs).last(parts[0]->shapes.size()))
    kernels.insert(trace.shapes[config.shape].kernel);
  for (const Index kernel : kernels) kernels_.insert(trace.kernels[kernel].name);
  find_program(parts);
}

// A program may be given by `python -c`, or lie wholly among the installed packages.
void FrameNamer::find_program(std::span<Part* const> parts) {
  Numbering<Index> files;
  for (const Part* part : parts) {
    for (const format::FrameRecord& frame : part->frames) {
      if (frame.kind != FrameKind::kPython) continue;
      files[part->text(frame.file)];
      has_command_ = has_command_ || (part == parts[0] && frame.caller == 0 &&
                                      trace_.texts[part->text(frame.file)] == kCommandFile &&
                                      trace_.texts[part->text(frame.function)] == "<module>");
    }
  }
  std::string_view package;
  bool has_own = false;
  for (const Index position : files.keys()) {
    const std::string& file = trace_.texts[position];
    // That is how a child is started.
    has_command_ = has_command_ && !file.ends_with("multiprocessing/spawn.py");
    has_own = has_own || (format::is_users_file(file) && !is_entry_script(file));
    if (package.empty() && may_be_program(format::package_folder(file)))
      package = format::package_folder(file);
  }
  if (!has_command_ && !has_own) program_ = package;
}

bool FrameNamer::may_be_command(Index file) const {
  return has_command_ && trace_.texts[file] == kCommandFile;
}

bool FrameNamer::is_users(Index file) {
  const auto [known, is_new] = users_files_.try_emplace(file);
  if (is_new) {
    const std::string& path = trace_.texts[file];
    known->second = format::is_users_file(path) ||
                    (!program_.empty() && format::package_folder(path) == program_);
  }
  return known->second;
}

// Names are copied to findings and tables, so long ones would multiply.
Index FrameNamer::clipped(Index text) {
  const std::string& whole = trace_.texts[text];
  return whole.size() <= kLongestSystemName ? text : texts_[whole.substr(0, kLongestSystemName)];
}

NamedFrame FrameNamer::other(FrameKind kind, Index function, Index file, std::uint32_t line) {
  if (kind > FrameKind::kBackward) kind = FrameKind::kUnknown;
  NamedFrame named{
      {.function = clipped(function), .file = clipped(file), .line = line, .kind = kind}};
  if (kind != FrameKind::kPython && kind != FrameKind::kUnknown) return named;
  named.frame.is_users = is_users(named.frame.file);
  if (is_torch_wrapper(trace_.texts[named.frame.file], trace_.texts[named.frame.function]))
    named.role = Role::kPlumbing;
  // torch.compile makes a function of what follows each graph break.
  constexpr std::string_view kResumed = "torch_dynamo_resume_in_";
  const std::string_view name = trace_.texts[named.frame.function];
  if (const std::size_t at = name.find(kResumed); at != name.npos) {
    std::string resumed(name.substr(0, name.rfind("_at_")));
    named.frame.function = texts_[resumed.erase(std::min(at, resumed.size()), kResumed.size())];
  }
  return named;
}

NamedFrame FrameNamer::unnamed(Index binary, std::uint64_t address) {
  NamedFrame named = native(binary, 0, 0, 0);
  if (named.role == Role::kPlumbing) return named;
  if (is_users(named.frame.file)) named.role = Role::kShown;
  constexpr std::size_t kLongestFileName = 255;
  const std::string_view path = trace_.texts[named.frame.file];
  named.frame.function =
      texts_[fmt::format("{}+{:#x}", path.substr(path.rfind('/') + 1, kLongestFileName), address)];
  return named;
}

NamedFrame FrameNamer::native(Index binary, Index function, Index source, std::uint32_t line) {
  const auto [known, is_new] = natives_.try_emplace({binary, function, source});
  if (is_new) known->second = describe_native(clipped(binary), clipped(function), clipped(source));
  NamedFrame named = known->second;
  if (named.frame.kind == FrameKind::kNative && source != 0) named.frame.line = line;
  return named;
}

NamedFrame FrameNamer::describe_native(Index binary, Index function, Index source) {
  const std::string symbol = trace_.texts[function];
  const std::string demangled = demangle(symbol);
  const std::string name = short_name(demangled);
  if (const std::string called = operator_called_by(name); !called.empty())
    return {{.function = texts_[called], .kind = FrameKind::kOperator}};
  if (const std::string_view node = backward_node_run_by(name); !node.empty())
    return {{.function = texts_[std::string(node)], .kind = FrameKind::kBackward}};

  NamedFrame named{.frame = {.function = texts_[name],
                             .file = source != 0 ? source : binary,
                             .kind = FrameKind::kNative},
                   .symbol = function};
  if (format::is_launch_stub(symbol)) {
    named.role = Role::kLaunchStub;
  } else if (kernels_.contains(demangled)) {
    named.role = Role::kKernelStub;
  } else if (format::is_users_function(trace_.texts[binary], trace_.texts[source], symbol)) {
    named.frame.is_users = true;
  } else {
    named.role = is_plumbing(trace_.texts[binary], name) ? Role::kPlumbing : Role::kLibrarys;
  }
  return named;
}

}  // namespace gprof::analyzer
