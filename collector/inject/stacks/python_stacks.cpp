#include "collector/inject/stacks/python_stacks.h"

#include <algorithm>
#include <bit>

#include "collector/format/redaction.h"

namespace gprof::inject {

std::size_t PythonStacks::walk(std::size_t left_out) {
  has_only_glanced_ = false;
  interpreter_.walk(frames_);
  frames_.resize(frames_.size() - std::min(left_out, frames_.size()));
  return frames_.size();
}

bool PythonStacks::look(std::size_t left_out) {
  has_only_glanced_ = left_out == 0 && interpreter_.glance(glance_);
  return (has_only_glanced_ ? glance_.count : walk(left_out)) > 0;
}

FrameId PythonStacks::add_below(FrameId caller) {
  if (!has_only_glanced_) return walked_below(caller).frame;
  std::uint64_t key = hash_of(caller, glance_.hash);
  if (const Stack* known = find(key)) return known->frame;
  walk();
  const Stack stack = walked_below(caller);
  if (frames_.size() == glance_.count) stacks_.set(key, stack);
  return stack.frame;
}

PythonStacks::Stack PythonStacks::walked_below(FrameId caller) {
  std::uint64_t key = hash_with(0, caller);
  for (const python::Frame& frame : frames_)
    key = hash_with(key, frame.identity + frame.instruction);
  const Stack* known = find(key);
  return known != nullptr ? *known : stacks_.set(key, add_each_below(caller));
}

// If there is none, `key` is then the one to keep it under.
const PythonStacks::Stack* PythonStacks::find(std::uint64_t& key) {
  const Stack* stack = stacks_.find(key);
  if (stack == nullptr) return nullptr;
  const std::uint64_t classes = classes_in(stack->forwards);
  return classes == stack->classes ? stack : stacks_.find(key = hash_with(key, classes));
}

std::uint64_t PythonStacks::classes_in(std::uint64_t forwards) const {
  const auto reader = interpreter_.reader();
  std::uint64_t hash = 0;
  for (; forwards != 0; forwards &= forwards - 1) {
    const int depth = std::countr_zero(forwards);
    const python::Frame frame =
        has_only_glanced_ ? python::Frame{.locals = glance_.locals[depth]} : frames_[depth];
    hash = hash_with(hash, reader.class_of_self(frame));
  }
  return hash;
}

PythonStacks::Stack PythonStacks::add_each_below(FrameId caller) {
  using format::FrameKind;
  Stack stack{caller};
  for (std::size_t depth = frames_.size(); depth-- > 0;) {
    const Place place = place_of(frames_[depth]);
    if (place.is_forward && depth < 64) {
      stack.forwards |= std::uint64_t{1} << depth;
      if (const format::StringId name = class_of(frames_[depth]).module) {
        stack.frame =
            tree_.add({.caller = stack.frame, .function = name, .kind = FrameKind::kModule});
      }
    }
    stack.frame = tree_.add({.caller = stack.frame,
                             .function = place.function,
                             .file = place.file,
                             .line = place.line,
                             .kind = FrameKind::kPython});
  }
  stack.classes = classes_in(stack.forwards);
  return stack;
}

format::StringId PythonStacks::backward_name() {
  if (has_only_glanced_) walk();
  if (frames_.empty() || !place_of(frames_.back()).has_self) return 0;
  return class_of(frames_.back()).backward;
}

std::vector<std::string> PythonStacks::files() const {
  std::vector<std::string> files;
  for (const python::Frame& frame : frames_) {
    if (const auto place = interpreter_.reader().place(frame)) files.push_back(place->file);
  }
  return files;
}

PythonStacks::Place PythonStacks::place_of(const python::Frame& frame) {
  const std::uint64_t key = hash_of(frame.identity, frame.instruction);
  if (const Place* known = places_.find(key)) return *known;
  const python::Place place = interpreter_.reader().place(frame).value_or(python::Place{});
  const bool is_forward = place.function == "forward" || place.function.ends_with(".forward");
  return places_.set(
      key, {tree_.intern(place.function), tree_.intern(format::redact_file_name(place.file)),
            place.line, place.has_self, place.has_self && is_forward});
}

PythonStacks::Class PythonStacks::class_of(const python::Frame& frame) {
  const python::Address type = interpreter_.reader().class_of_self(frame);
  if (type == 0) return {};
  // A class that is made anew, as for each compiled graph, may take an old one's address.
  const std::uint64_t key = hash_of(type, frame.identity);
  if (const Class* known = classes_.find(key)) return *known;
  const std::vector<std::string> names = interpreter_.reader().class_names(type);
  const auto name_if_derived = [&](std::string_view base) {
    return std::ranges::find(names, base) != names.end() ? tree_.intern(names.front()) : 0;
  };
  return classes_.set(key, {name_if_derived("Module"), name_if_derived("BackwardCFunction")});
}

}  // namespace gprof::inject
