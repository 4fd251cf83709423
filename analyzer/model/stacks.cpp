#include "analyzer/model/stacks.h"

#include <tuple>

namespace gprof::analyzer {

Index user_frame(const Trace& trace, Index frame) {
  while (frame != kNone && !trace.frames[frame].is_users) frame = trace.frames[frame].caller;
  return frame;
}

Index innermost(const Trace& trace, Index frame, format::FrameKind kind) {
  while (frame != kNone && trace.frames[frame].kind != kind) frame = trace.frames[frame].caller;
  return frame;
}

HostPlace place_of(const Trace& trace, const Frame& frame) {
  return {trace.texts[frame.file], frame.line, trace.texts[frame.function]};
}

std::optional<HostPlace> user_place(const Trace& trace, Index frame) {
  frame = user_frame(trace, frame);
  if (frame == kNone) return std::nullopt;
  return place_of(trace, trace.frames[frame]);
}

bool operator<(const HostPlace& one, const HostPlace& other) {
  return std::tie(one.file, one.line, one.function) <
         std::tie(other.file, other.line, other.function);
}

}  // namespace gprof::analyzer
