#include "analyzer/load/torch/python_stacks.h"

#include <algorithm>
#include <initializer_list>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analyzer/load/records/call_tree.h"

namespace gprof::analyzer::torch {
namespace {

using format::FrameKind;

constexpr std::string_view kBackwardStart = "autograd::engine::evaluate_function: ";
constexpr std::string_view kModuleStart = "nn.Module: ";
// Shorter calls count as their caller's time.
constexpr std::uint64_t kShortestSampledCall = 20'000;

// Such as "<built-in method acquire of _thread.lock object at 0x7f>".
format::HostState state_within(std::string_view name) {
  using enum format::HostState;
  if (name == "Python GC" || name == "<built-in function collect>") return kCollecting;
  if (!name.starts_with("<built-in ")) return kRunning;
  const auto is_any = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](auto word) { return name.find(word) != name.npos; });
  };
  if (is_any({"function sleep>"})) return kSleeping;
  if (is_any({" acquire of _thread.", " run_backward of "})) return kWaitsForLock;
  if (is_any({" of select.", "function select>", "function waitpid>", " of socket object"}))
    return kWaitsForPeer;
  return is_any({" of _io.Buffered", " of _io.FileIO", "function open>", "function fsync>"})
             ? kWaitsForFile
             : kRunning;
}

// Names the frames of spans, and only of those that some call needs.
class FrameNamer {
 public:
  explicit FrameNamer(Recording& recording)
      : names_(recording.names.keys()),
        records_(recording.records),
        tree_(recording.records),
        functions_(names_.size(), kNone) {
    // A function that ran already has the line that started the profiler, which would mislead.
    const auto start = std::ranges::find_if(recording.spans, [&](const HostSpan& span) {
      return name_of(span).ends_with("): _start_trace");
    });
    for (auto span = recording.spans.begin(); start != recording.spans.end() && span != start;
         ++span) {
      if (span->kind == HostSpan::Kind::kPythonCall && span->thread == start->thread &&
          span->end > start->start && functions_[span->name] == kNone) {
        functions_[span->name] = function_named(name_of(*span), /*has_line=*/false);
      }
    }
  }

  std::uint32_t frame_of(const HostSpan& span, std::uint32_t caller) {
    if (span.kind == HostSpan::Kind::kWholeStack) return whole_stack(span.name);
    const std::string_view name = names_[span.name];
    // The operator that it leads to says more.
    if (name.starts_with("<built-in")) return caller;
    Index& function = functions_[span.name];
    if (function == kNone)
      function =
          span.kind == HostSpan::Kind::kOperator ? operator_named(name) : function_named(name);
    return tree_.frame(caller, function);
  }

  // The name of the node of autograd that this span evaluates, or nothing.
  [[nodiscard]] std::string_view backward_node(const HostSpan& span) const {
    const std::string_view name = names_[span.name];
    return name.starts_with(kBackwardStart) ? name.substr(kBackwardStart.size()) : "";
  }
  [[nodiscard]] std::string_view name_of(const HostSpan& span) const { return names_[span.name]; }

 private:
  Index function_at(FrameKind kind, std::string_view name, std::string_view file = {},
                    std::uint32_t line = 0) {
    const format::StringId name_id = records_.intern(name);
    return tree_.function(kind, name_id, records_.intern(file), line);
  }

  // aten::mm or MmBackward0
  Index operator_named(std::string_view name) {
    if (name.starts_with(kBackwardStart))
      return function_at(FrameKind::kBackward, name.substr(kBackwardStart.size()));
    const bool is_node =
        name.substr(0, name.find_last_not_of("0123456789") + 1).ends_with("Backward");
    return function_at(is_node ? FrameKind::kBackward : FrameKind::kOperator, name);
  }

  // train.py(12): step, or nn.Module: Linear_3
  Index function_named(std::string_view name, bool has_line = true) {
    if (name.starts_with(kModuleStart)) {
      name.remove_prefix(kModuleStart.size());
      return function_at(FrameKind::kModule, name.substr(0, name.rfind('_')));
    }
    const std::size_t closing = name.rfind("): ");
    const std::size_t opening =
        closing == std::string_view::npos ? closing : name.rfind('(', closing);
    if (opening != std::string_view::npos) {
      const auto line = scaled_decimal(name.substr(opening + 1, closing - opening - 1), 0);
      if (line && *line >= 0 && *line <= UINT32_MAX) {
        return function_at(FrameKind::kPython, name.substr(closing + 3), name.substr(0, opening),
                           has_line ? static_cast<std::uint32_t>(*line) : 0);
      }
    }
    return function_at(FrameKind::kPython, name);
  }

  // Its functions are listed from the innermost.
  std::uint32_t whole_stack(Index name) {
    const auto [known, is_new] = whole_stacks_.try_emplace(name, 0);
    if (!is_new) return known->second;
    std::vector<std::string_view> functions;
    for (std::string_view rest = names_[name]; !rest.empty() && functions.size() < kDeepestStack;) {
      const std::string_view function = take_item(rest, ';');
      if (!function.starts_with("<built-in")) functions.push_back(function);
    }
    for (; !functions.empty(); functions.pop_back())
      known->second = tree_.frame(known->second, function_named(functions.back()));
    return known->second;
  }

  const std::vector<std::string>& names_;
  ProcessRecords& records_;
  CallTree tree_;
  std::vector<Index> functions_;  // by name
  std::unordered_map<Index, std::uint32_t> whole_stacks_;
};

// Follows the spans that are open at moments that come in order.
class StackSweep {
 public:
  // A span that starts at one of `callers` hangs from that frame, and not from the span around it.
  StackSweep(const std::vector<HostSpan>& spans, FrameNamer& namer,
             const std::map<ThreadMoment, std::uint32_t>& callers)
      : spans_(spans), namer_(namer), callers_(callers) {}

  // The innermost frame; 0 for none.
  std::uint32_t frame_at(ThreadMoment moment) {
    for (; next_ < spans_.size() && start_of(spans_[next_]) <= moment; ++next_) {
      const HostSpan& span = spans_[next_];
      if (span.kind == HostSpan::Kind::kAnnotation || span.kind == HostSpan::Kind::kOverhead)
        continue;
      close_until(start_of(span));
      if (open_.size() < kDeepestStack) open_.push_back({&span});
    }
    close_until(moment);

    auto first = open_.end();
    while (first != open_.begin() && !std::prev(first)->frame) --first;
    std::uint32_t frame = first == open_.begin() ? 0 : std::prev(first)->frame.value_or(0);
    for (; first != open_.end(); ++first) {
      const HostSpan& span = *first->span;
      // The node itself runs within the span that evaluates it.
      const bool repeats = first != open_.begin() &&
                           namer_.backward_node(*std::prev(first)->span) == namer_.name_of(span);
      if (!repeats) frame = namer_.frame_of(span, forward_frame(span).value_or(frame));
      first->frame = frame;
    }
    return frame;
  }

  // After frame_at(), unless no span is open.
  [[nodiscard]] const HostSpan& innermost() const { return *open_.back().span; }

 private:
  struct OpenSpan {
    const HostSpan* span = nullptr;
    std::optional<std::uint32_t> frame = {};  // once it is needed
  };

  static ThreadMoment start_of(const HostSpan& span) { return {span.thread, span.start}; }

  [[nodiscard]] std::optional<std::uint32_t> forward_frame(const HostSpan& span) const {
    const auto link = callers_.lower_bound(start_of(span));
    const ThreadMoment last{span.thread,
                            namer_.backward_node(span).empty() ? span.start : span.end};
    if (link == callers_.end() || last < link->first) return std::nullopt;
    return link->second;
  }

  void close_until(ThreadMoment moment) {
    while (!open_.empty() &&
           (open_.back().span->thread != moment.thread || open_.back().span->end <= moment.time))
      open_.pop_back();
  }

  const std::vector<HostSpan>& spans_;
  FrameNamer& namer_;
  const std::map<ThreadMoment, std::uint32_t>& callers_;
  std::size_t next_ = 0;
  std::vector<OpenSpan> open_;
};

// Backward operators run on a thread with no Python, so each goes under its forward operator.
std::map<ThreadMoment, std::uint32_t> forward_frames(const Recording& recording,
                                                     FrameNamer& namer) {
  std::vector<GradientLink> links;
  for (const auto& [id, link] : recording.gradients) {
    if (link.forward.time != 0 && link.backward.time != 0) links.push_back(link);
  }
  std::ranges::stable_sort(links, {}, &GradientLink::forward);
  const std::map<ThreadMoment, std::uint32_t> none;
  std::map<ThreadMoment, std::uint32_t> frames;
  StackSweep sweep(recording.spans, namer, none);
  for (const GradientLink& link : links) {
    if (const std::uint32_t frame = sweep.frame_at(link.forward)) frames[link.backward] = frame;
  }
  return frames;
}

void make_samples(Recording& recording, FrameNamer& namer) {
  std::vector<HostSpan> calls;
  std::vector<ThreadMoment> changes;
  for (const HostSpan& span : recording.spans) {
    if (span.kind != HostSpan::Kind::kPythonCall || span.end < span.start + kShortestSampledCall)
      continue;
    calls.push_back(span);
    changes.insert(changes.end(), {{span.thread, span.start}, {span.thread, span.end}});
  }
  std::ranges::sort(changes);
  const std::map<ThreadMoment, std::uint32_t> none;
  StackSweep sweep(calls, namer, none);
  for (std::size_t at = 0; at + 1 < changes.size(); ++at) {
    const auto [thread, start] = changes[at];
    if (changes[at + 1].thread != thread || changes[at + 1].time == start) continue;
    if (const std::uint32_t frame = sweep.frame_at(changes[at])) {
      recording.samples.push_back({.start = start,
                                   .end = changes[at + 1].time,
                                   .thread = thread,
                                   .frame = frame,
                                   .state = state_within(namer.name_of(sweep.innermost()))});
    }
  }
}

void place_tensors(Recording& recording, StackSweep sweep) {
  const auto moment_of = [](const format::PoolRecord& one) {
    return ThreadMoment{one.frame, one.time};
  };
  std::ranges::stable_sort(recording.tensors, {}, moment_of);
  for (format::PoolRecord& tensor : recording.tensors)
    tensor.frame =
        tensor.event == format::PoolEvent::kRelease ? 0 : sweep.frame_at(moment_of(tensor));
}

}  // namespace

void write_stacks(Recording& recording) {
  FrameNamer namer(recording);
  const std::map<ThreadMoment, std::uint32_t> callers = forward_frames(recording, namer);
  std::vector<std::pair<ThreadMoment, std::uint32_t>> calls;  // with their correlation ids
  for (const format::ApiRecord& call : recording.calls) {
    if (call.correlation != 0 && call.start != 0)
      calls.emplace_back(ThreadMoment{call.thread, call.start}, call.correlation);
  }
  std::ranges::sort(calls);
  StackSweep sweep(recording.spans, namer, callers);
  for (const auto& [moment, correlation] : calls) {
    if (const std::uint32_t frame = sweep.frame_at(moment))
      recording.records.add(format::StackRecord{.correlation = correlation, .frame = frame});
  }
  place_tensors(recording, StackSweep(recording.spans, namer, callers));
  make_samples(recording, namer);
}

}  // namespace gprof::analyzer::torch
