#include "collector/inject/stacks/frame_tree.h"

#include <utility>

namespace gprof::inject {

FrameId FrameTree::add(format::FrameRecord frame) {
  std::uint64_t key = hash_of(frame.caller, std::uint64_t{frame.function} << 32 | frame.file);
  key = hash_with(key, std::uint64_t{frame.line} << 8 | static_cast<std::uint8_t>(frame.kind));
  key = hash_with(key, frame.address);
  if (const FrameId* known = ids_.find(key)) return *known;
  if (ids_.is_full()) {
    if (std::exchange(has_overflowed_, true)) return 0;
    recorder_.store(format::Notice{
        "too-many-stacks",
        "The program's stacks have over a million different frames. Calls with a stack that was "
        "new after that have none."});
    return 0;
  }
  frame.id = static_cast<FrameId>(ids_.size() + 1);
  recorder_.keep(frame);
  return ids_.set(key, frame.id);
}

FrameId FrameTree::add(FrameId caller, std::span<const NativeFrame> frames) {
  std::uint64_t key = hash_with(0, caller);
  for (const NativeFrame& frame : frames) {
    key = hash_with(key, std::uint64_t{frame.binary->path_id} << 40 ^ frame.address);
  }
  if (const FrameId* known = native_stacks_.find(key)) return *known;
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    caller = add({.caller = caller,
                  .file = frame->binary->path_id,
                  .kind = format::FrameKind::kNative,
                  .address = frame->address});
  }
  return native_stacks_.set(key, caller);
}

format::StringId FrameTree::intern(std::string_view text) {
  return ids_.is_full() ? 0 : recorder_.intern(text);
}

}  // namespace gprof::inject
