#include "collector/inject/stacks/backward_frames.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <typeinfo>

namespace gprof::inject {
namespace {

constexpr std::size_t kRememberedNodes = 1 << 18;

[[gnu::cold]] std::string name_of_class(Address vtable) {
  const auto* type =
      reinterpret_cast<const std::type_info*>(value_at<Address>(vtable - sizeof vtable));
  const std::unique_ptr<char, void (*)(void*)> demangled(
      type != nullptr ? abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr) : nullptr,
      std::free);
  const std::string name = demangled ? demangled.get() : "Node";
  return name.substr(name.rfind(':', name.find('<')) + 1);
}

}  // namespace

// A thread's nodes lie in a row, which keeps them in cache.
BackwardFrames::Made& BackwardFrames::slot_of(NodeNumber node) {
  if (latest_nodes_.empty()) latest_nodes_.resize(kRememberedNodes);
  return latest_nodes_[(hash_with(0, node.thread) + node.number) % kRememberedNodes];
}

void BackwardFrames::node_made(NodeNumber node, FrameId frame) {
  slot_of(node) = {hash_of(node.thread, node.number), frame};
}

void BackwardFrames::backward_called(std::uint64_t thread, FrameId frame) {
  latest_call_ = calls_.set(hash_of(thread), frame);
}

FrameId BackwardFrames::caller_of(std::optional<NodeNumber> node) {
  if (!node) return latest_call_;
  if (const Made& made = slot_of(*node); made.key == hash_of(node->thread, node->number)) {
    return made.frame;
  }
  const FrameId* own_call = calls_.find(hash_of(node->thread));
  return own_call != nullptr ? *own_call : latest_call_;
}

FrameId BackwardFrames::frame_of(const void* node, std::optional<NodeNumber> number,
                                 format::StringId name) {
  const auto table = value_at<Address>(reinterpret_cast<Address>(node));
  const FrameId caller = caller_of(number);
  const std::uint64_t key = hash_of(table, std::uint64_t{caller} << 32 | name);
  if (const FrameId* known = frames_.find(key)) return *known;
  if (name == 0) name = tree_.intern(name_of_class(table));
  return frames_.set(
      key, tree_.add({.caller = caller, .function = name, .kind = format::FrameKind::kBackward}));
}

}  // namespace gprof::inject
