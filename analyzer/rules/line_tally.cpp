#include "analyzer/rules/line_tally.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <tuple>

#include "analyzer/model/stacks.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kMostRelatedLines = 3;
constexpr Time kLeastPartOfRelated = 10;  // a tenth of the first line's time
constexpr Time kLeastPartOfCaller = 3;    // a third of all

}  // namespace

void LineTally::add(const LineTally& more) {
  for (const auto& [stack, time] : more.stacks_) add(stack, time);
}

std::vector<LineTally::Line> LineTally::lines(const FrameFacts& frames) const {
  std::map<Index, Line> by_line;
  for (const auto& [stack, time] : stacks_) {
    const Index line = frames.line(stack);
    if (line == kNone) continue;
    Line& own = by_line.try_emplace(line, Line{line, stack}).first->second;
    if (std::pair(time, stack) > std::pair(stacks_.at(own.stack), own.stack)) own.stack = stack;
    add_capped(own.time, time);
  }
  std::vector<Line> all;
  all.reserve(by_line.size());
  for (const auto& [line, own] : by_line) all.push_back(own);
  std::ranges::stable_sort(all, std::greater(), &Line::time);
  return all;
}

Index LineTally::main_stack(const FrameFacts& frames) const {
  if (const std::vector<Line> all = lines(frames); !all.empty()) return all.front().stack;
  return stacks_.empty() ? kNone : std::ranges::min_element(stacks_)->first;
}

void LineTally::blame(const Trace& trace, const FrameFacts& frames, Finding& finding) const {
  const std::vector<Line> all = lines(frames);
  if (all.empty()) return;
  finding.host = user_place(trace, all.front().line);
  if (const Index operation = frames.operation(all.front().stack); operation != kNone)
    finding.operation = trace.texts[trace.frames[operation].function];
  for (std::size_t at = 1; at < std::min(all.size(), 1 + kMostRelatedLines); ++at) {
    if (all[at].time >= all.front().time / kLeastPartOfRelated)
      finding.related.push_back(place_of(trace, trace.frames[all[at].line]));
  }
}

void LineTally::blame_caller(const Trace& trace, const FrameFacts& frames, Finding& finding) const {
  struct Caller {
    std::size_t depth = 0;
    Time time = 0;
  };
  std::map<Index, Caller> callers;
  Time total = 0;
  for (const auto& [stack, time] : stacks_) {
    add_capped(total, time);
    std::vector<Index> path = frames.lines(stack);
    for (std::size_t at = 0; at < path.size(); ++at) {
      if (std::ranges::find(path, path[at]) != path.begin() + at) continue;  // it recurses
      Caller& caller = callers[path[at]];
      caller.depth = std::max(caller.depth, path.size() - at);
      add_capped(caller.time, time);
    }
  }
  const auto best = std::ranges::max_element(callers, {}, [&](const auto& entry) {
    const bool has_much = entry.second.time >= total / kLeastPartOfCaller;
    return std::pair(has_much ? entry.second.depth : 0, entry.second.time);
  });
  if (best != callers.end()) finding.host = user_place(trace, best->first);
}

std::string Advice::in(Framework framework) const {
  const std::array words = {cuda, python, pytorch, jax, cupy, numba};
  const std::string_view own = words[static_cast<std::size_t>(framework)];
  if (!own.empty()) return std::string(own);
  return std::string(python.empty() ? cuda : python);
}

}  // namespace gprof::analyzer
