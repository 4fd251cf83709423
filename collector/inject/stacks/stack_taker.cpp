#include "collector/inject/stacks/stack_taker.h"

#include <dlfcn.h>

#include <algorithm>

#include "collector/format/user_code.h"

namespace gprof::inject {
namespace {

using Role = Binary::Role;

bool holds_address(const Binary& binary, Address address) {
  const std::optional<LoadedBinary> holder = binary_at(address);
  return holder && holder->dynamic == binary.loaded.dynamic;
}

}  // namespace

StackTaker::StackTaker(Recorder& recorder, TorchListener& listener)
    : recorder_(recorder),
      tree_(recorder),
      python_(tree_),
      backward_(tree_),
      torch_(listener),
      unwinder_([this](Binary& binary) { meet(binary); }) {
  if (python_.interpreter().found()) {
    interpreter_ = reinterpret_cast<Address>(::dlsym(RTLD_DEFAULT, "PyEval_EvalCode"));
  } else if (const std::string& refusal = python_.interpreter().refusal(); !refusal.empty()) {
    recorder.store(format::Notice{
        "unknown-python",
        "The collector can't read the frames of " + refusal + ", so stacks have no Python lines."});
  }
  tell_of_torch(torch_.hook_all_loaded());
}

void StackTaker::meet(Binary& binary) {
  const std::string_view name = binary.loaded.file_name();
  if (name.starts_with("libcuda.so") || name.starts_with("libcupti.so"))
    binary.role = Role::kDriver;
  if (holds_address(binary, interpreter_)) binary.role = Role::kInterpreter;
  if (holds_address(binary, reinterpret_cast<Address>(&holds_address)))
    binary.role = Role::kCollector;
  if (binary.role == Role::kDriver || binary.role == Role::kCollector) return;
  binary.path_id = tree_.intern(binary.path);
  binary.is_users = format::is_users_file(binary.path);
  tell_of_torch(torch_.hook(binary.loaded));
}

void StackTaker::tell_of_torch(const char* problem) {
  if (problem == nullptr || std::ranges::count(problems_told_, problem) > 0) return;
  problems_told_.push_back(problem);
  recorder_.store(format::Notice{
      "unknown-pytorch",
      std::string("The collector does not know this build of PyTorch, so ") + problem + "."});
}

StackTaker::Line StackTaker::line_here() {
  AutogradThread& thread = autograd_thread;
  const bool is_in_python = python_.look(thread.node_depth);
  Line line;
  if (thread.node != nullptr) {
    const format::StringId name = is_in_python ? python_.backward_name() : 0;
    if (thread.node_frame == 0 || name != 0) {
      thread.node_frame = backward_.frame_of(thread.node, torch_.number_of(thread.node), name);
    }
    line = {thread.node_frame, Role::kCollector};  // our hook called the node
  } else if (thread.role == AutogradThread::Role::kWorker) {
    line.frame = backward_.latest_backward_call();
  }
  if (is_in_python) line = {python_.add_below(line.frame), Role::kInterpreter};
  return line;
}

void StackTaker::backward_called(std::uint64_t thread) {
  if (autograd_thread.node == nullptr) backward_.backward_called(thread, of_line());
  autograd_thread.python_depth = static_cast<std::uint32_t>(python_.walk());
}

FrameId StackTaker::of_line() {
  const Line line = line_here();
  return line.native_end != Role::kOther ? line.frame : tree_.add(line.frame, unwinder_.walk());
}

FrameId StackTaker::whole() {
  const Line line = line_here();
  return tree_.add(line.frame, unwinder_.walk(line.native_end));
}

FrameId StackTaker::of_call(std::uint64_t what) {
  const Line line = line_here();
  if (line.native_end == Role::kOther) return tree_.add(line.frame, unwinder_.walk());
  const KnownCalls::Site site{hash_of(line.frame, what),
                              reinterpret_cast<Address>(__builtin_frame_address(0))};
  if (const std::optional<FrameId> known = calls_.find(site)) return *known;
  if (tree_.size() > FrameTree::kMostFrames / 2) return line.frame;  // the rest is kept for lines

  const std::span<const NativeFrame> frames = unwinder_.walk(line.native_end);
  const FrameId frame = tree_.add(line.frame, frames);
  // The user's own library may be unloaded, and only unwinding notices that.
  if (std::ranges::none_of(frames, [](const NativeFrame& each) { return each.binary->is_users; })) {
    calls_.add(site, frames, frame);
  }
  return frame;
}

ModuleLoad StackTaker::module_load(const void* image) {
  python_.walk();
  ModuleLoad load{.python_files = python_.files()};
  for (const NativeFrame& frame : unwinder_.walk()) load.binaries.emplace_back(frame.binary->path);
  if (image == nullptr) return load;
  const Binary* holder = unwinder_.holder_of(reinterpret_cast<Address>(image));
  if (holder != nullptr) load.holder = holder->path;
  load.is_from_memory = holder == nullptr;
  return load;
}

}  // namespace gprof::inject
