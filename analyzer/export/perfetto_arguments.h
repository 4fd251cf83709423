// The JSON inside Perfetto's events: their arguments, and the stacks among those.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <unordered_map>

#include "analyzer/model/trace.h"

namespace gprof::analyzer {

std::string json_string(std::string_view bytes);

class EventArguments {
 public:
  EventArguments& json(std::string_view key, std::string_view value);
  EventArguments& text(std::string_view key, std::string_view value);  // unless it is empty
  EventArguments& add(const EventArguments& more);
  template <class T>
  EventArguments& number(std::string_view key, const std::optional<T>& value) {
    return value ? json(key, fmt::to_string(*value)) : *this;
  }
  [[nodiscard]] const std::string& members() const { return text_; }

 private:
  std::string text_;
};

// Perfetto's UI shows only an event's arguments, so each repeats the gist of its stack. Both
// functions take kNone too.
class StackArguments {
 public:
  explicit StackArguments(const Trace& trace) : trace_(trace) {}

  const EventArguments& line(Index frame) { return worded(frame).line; }
  // Also the operator, and the innermost few frames that are not a library's.
  const EventArguments& whole(Index frame) { return worded(frame).whole; }

 private:
  struct Worded {
    EventArguments line;
    EventArguments whole;
  };
  const Worded& worded(Index frame);

  const Trace& trace_;
  std::unordered_map<Index, Worded> known_;
};

// The member "stackFrames", with a comma before it, to which events point by "sf". Nothing if the
// trace has no frames.
void write_stack_frames(const Trace& trace, std::ostream& out);

}  // namespace gprof::analyzer
