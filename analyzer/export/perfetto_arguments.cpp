#include "analyzer/export/perfetto_arguments.h"

#include <vector>

#include "analyzer/model/stacks.h"
#include "analyzer/present/stacks/frame_names.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/safe_text.h"

namespace gprof::analyzer {

// Safe text has no control character and is valid UTF-8, which leaves two letters to escape.
std::string json_string(std::string_view bytes) {
  std::string json = "\"";
  for (const char letter : safe_text(bytes)) {
    if (letter == '"' || letter == '\\') json += '\\';
    json += letter;
  }
  return json + '"';
}

EventArguments& EventArguments::json(std::string_view key, std::string_view value) {
  text_ += fmt::format("{}\"{}\":{}", text_.empty() ? "" : ",", key, value);
  return *this;
}

EventArguments& EventArguments::text(std::string_view key, std::string_view value) {
  return value.empty() ? *this : json(key, json_string(value));
}

EventArguments& EventArguments::add(const EventArguments& more) {
  if (!text_.empty() && !more.text_.empty()) text_ += ',';
  text_ += more.text_;
  return *this;
}

const StackArguments::Worded& StackArguments::worded(Index frame) {
  constexpr std::size_t kMostFrames = 8;
  const auto [entry, is_new] = known_.try_emplace(frame);
  Worded& words = entry->second;
  if (!is_new) return words;
  if (const std::optional<HostPlace> place = user_place(trace_, frame)) {
    words.line.text("line", place_in_words(*place));
  }
  words.whole = words.line;
  if (const Index op = innermost(trace_, frame, format::FrameKind::kOperator); op != kNone) {
    words.whole.text("operator", function_name(trace_, trace_.frames[op]));
  }
  std::vector<std::string> names;
  for (Index at = frame; at != kNone && names.size() < kMostFrames; at = trace_.frames[at].caller) {
    const Frame& one = trace_.frames[at];
    if (role_of(one) != StackRole::kLibrary) names.push_back(frame_name(trace_, one));
  }
  words.whole.text("stack", fmt::format("{}", fmt::join(names, " < ")));
  return words;
}

void write_stack_frames(const Trace& trace, std::ostream& out) {
  if (trace.frames.empty()) return;
  out << R"(,"stackFrames":{)";
  for (Index at = 0; at < trace.frames.size() && out; ++at) {
    const Frame& frame = trace.frames[at];
    EventArguments members;
    members.text("name", frame_name(trace, frame))
        .text("category", role_of(frame) == StackRole::kUsers ? "user" : "library");
    if (frame.caller != kNone) members.text("parent", std::to_string(frame.caller));
    out << fmt::format("{}\n\"{}\":{{{}}}", at == 0 ? "" : ",", at, members.members());
  }
  out << '}';
}

}  // namespace gprof::analyzer
