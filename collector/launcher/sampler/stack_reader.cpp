#include "collector/launcher/sampler/stack_reader.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "collector/format/redaction.h"
#include "collector/format/user_code.h"
#include "collector/launcher/sampler/proc_file.h"

namespace gprof::launcher {
namespace {

constexpr std::size_t kMostPythonPlaces = 1 << 17;
constexpr int kTriesOfAChangingStack = 3;

std::string name_of_binary(const std::string& path) {
  return std::filesystem::path(path).filename();
}

}  // namespace

StackReader::StackReader(pid_t process, bool is_child, Binaries& binaries, FrameTree& tree)
    : process_(process),
      executable_(link_target(process_path(process, "exe"))),
      code_(process, binaries),
      tree_(tree) {
  // Where reading is allowed, it fails for the address.
  char byte = 0;
  is_refused_ = python::read_process(process, 0, &byte, 1) < 0 && errno != EFAULT && errno != ESRCH;
  wants_native_ = kCanUnwind && !is_refused_ &&
                  !name_of_binary(executable_).starts_with("python") &&
                  (!is_child || Binary(executable_).is_users());
}

void StackReader::look_around(std::uint64_t now) {
  if (!interpreter_ && !is_refused_ && now >= next_look_) {
    // It may be loaded at any time, but mostly is at the start.
    if (first_look_ == 0) first_look_ = now;
    next_look_ = now + (now - first_look_);
    look_for_python();
  }
  if (interpreter_) python_threads_ = interpreter_->threads();
}

void StackReader::look_for_python() {
  // The executable comes first, as it does for the dynamic linker.
  std::vector<CodeMap::Mapping> holders;
  for (const CodeMap::Mapping& mapping : code_.read()) {
    if (mapping.binary == nullptr) continue;
    const std::string& path = mapping.binary->path();
    if (path == executable_) holders.insert(holders.begin(), mapping);
    if (name_of_binary(path).starts_with("libpython")) holders.push_back(mapping);
  }
  python::OtherMemory memory(process_);
  const python::Recognition found = python::recognise(
      [&](const char* name) -> python::Address {
        for (const CodeMap::Mapping& holder : holders) {
          const std::uint64_t symbol = holder.binary->python_symbol(name);
          if (symbol != 0 && holder.bias()) return *holder.bias() + symbol;
        }
        return 0;
      },
      [&](python::Address from, void* to, std::size_t bytes) { memory.read(from, to, bytes); });
  // The collector tells the user of a Python that we don't know.
  if (found.layout) interpreter_.emplace(process_, *found.layout);
}

const python::Thread* StackReader::python_thread(pid_t thread) const {
  const auto found = python_threads_.find(thread);
  return found != python_threads_.end() ? &found->second : nullptr;
}

std::optional<FrameTree::Node> StackReader::python_stack(const python::Thread& thread,
                                                         python::OtherMemory& memory) {
  const python::Reader reader(interpreter_->layout(), memory);
  for (int tries = 0; tries < kTriesOfAChangingStack; ++tries) {
    memory.refresh();
    if (!interpreter_->still_has(thread, memory)) return 0;
    if (!reader.walk(thread.state, frames_)) continue;
    if (const auto node = node_of_frames(reader)) return node;
  }
  return std::nullopt;
}

std::optional<FrameTree::Node> StackReader::node_of_frames(
    const python::Reader<python::OtherMemory>& reader) {
  if (places_.size() > kMostPythonPlaces) places_.clear();
  std::vector<KnownPlace*> stack;  // the outermost first
  std::size_t kept = SIZE_MAX;
  for (auto frame = frames_.rbegin(); frame != frames_.rend(); ++frame) {
    const std::pair key(frame->identity, frame->instruction);
    auto known = places_.find(key);
    if (known == places_.end()) {
      const std::optional<python::Place> place = reader.place(*frame);
      if (!place) return std::nullopt;
      const bool is_users =
          format::is_users_file(place->file) || format::is_generated_file(place->file);
      const bool imports = place->file.starts_with("<frozen importlib.");
      known = places_.emplace(key, KnownPlace{*place, is_users, imports}).first;
    }
    stack.push_back(&known->second);
    // What libraries do while they are imported would take most of the room, and tell nothing.
    if (known->second.is_users) kept = SIZE_MAX;
    if (known->second.imports) kept = std::min(kept, stack.size());
  }
  stack.resize(std::min(kept, stack.size()));

  FrameTree::Node node = 0;
  for (KnownPlace* known : stack) {
    if (!known->record) {
      known->record =
          format::FrameRecord{.function = tree_.intern(known->place.function),
                              .file = tree_.intern(format::redact_file_name(known->place.file)),
                              .line = known->place.line,
                              .kind = format::FrameKind::kPython};
    }
    node = tree_.add(node, *known->record);
  }
  return node;
}

StackReader::NativeStack StackReader::native_stack(const StackTop& top,
                                                   python::OtherMemory& memory) {
  memory.refresh();
  const std::vector<CodeAddress> frames = unwind(top, code_, memory);
  // Of the libraries below the user's code, the function that it called is enough.
  const auto users = std::ranges::find_if(
      frames, [](const CodeAddress& frame) { return frame.binary->is_users(); });
  NativeStack stack{.has_users_code = users != frames.end()};
  const auto innermost =
      stack.has_users_code && users != frames.begin() ? users - 1 : frames.begin();
  for (auto frame = frames.end(); frame != innermost;) {
    --frame;
    stack.node = tree_.add(stack.node, {.file = tree_.intern(frame->binary->path()),
                                        .kind = format::FrameKind::kNative,
                                        .address = frame->address});
  }
  return stack;
}

}  // namespace gprof::launcher
