#include "analyzer/queries/search.h"

#include <algorithm>
#include <tuple>

#include "analyzer/present/stacks/frame_names.h"
#include "analyzer/text/kind_names.h"
#include "analyzer/text/plain_lines.h"
#include "analyzer/text/safe_text.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kKindsNamed = 64;  // the last stands for all that are unknown

template <class Kind>
bool has_kind(const std::vector<bool>& kinds, Kind kind) {
  return kinds[std::min(static_cast<std::size_t>(kind), kKindsNamed - 1)];
}

// The order of a search: by start, and then by anything that tells two events apart.
using SearchPlace = std::tuple<Time, TrackKind, Index>;

}  // namespace

NameFilter::NameFilter(const EventTables& tables, std::string_view text) : tables_(tables) {
  const Trace& trace = tables.trace;
  const std::string wanted = lower_case(text);
  const auto found_in = [&](std::string_view name) {
    return wanted.empty() || lower_case(safe_text(name)).find(wanted) != std::string::npos;
  };
  for (const Kernel& kernel : trace.kernels) {
    kernels_.push_back(found_in(kernel.label) || found_in(kernel.name));
  }
  for (const std::string& name : trace.texts) texts_.push_back(found_in(name));
  for (std::size_t kind = 0; kind < kKindsNamed; ++kind) {
    copies_.push_back(
        found_in("copy " + std::string(name_of(static_cast<format::CopyKind>(kind)))));
    overheads_.push_back(found_in(name_of(static_cast<format::OverheadKind>(kind))));
    migrations_.push_back(found_in(name_of(static_cast<format::UnifiedMemoryKind>(kind))));
  }
  memsets_ = found_in("memset");
  for (const Frame& frame : trace.frames) {
    frames_.push_back(
        texts_[frame.function] ||
        (frame.is_users && found_in(file_and_line(trace.texts[frame.file], frame.line))));
  }
  for (std::size_t kind = 0; kind < kKindsNamed; ++kind) {
    steps_.push_back(found_in(step_in_words(static_cast<StepKind>(kind))));
    states_.push_back(found_in(state_in_words(static_cast<format::HostState>(kind))));
    causes_.push_back(kind <= static_cast<std::size_t>(IdleCause::kShortGaps) &&
                      found_in(cause_in_words(static_cast<IdleCause>(kind))));
  }
}

bool NameFilter::matches(const Stretch& stretch) const {
  const Index detail = stretch.detail;
  if (stretch.kind == StretchKind::kStep) {
    return has_kind(steps_, tables_.analysis.steps.loops[stretch.subject].steps[detail].kind);
  }
  if (stretch.kind == StretchKind::kIdle) return has_kind(causes_, detail);
  if (stretch.kind == StretchKind::kSample && has_kind(states_, detail)) return true;
  return stretch.subject != kNone && frames_[stretch.subject];
}

bool NameFilter::matches(EventRef event) const {
  const Trace& trace = tables_.trace;
  switch (event.kind) {
    case TrackKind::kStretches:
      return matches(tables_.stretches[event.row]);
    case TrackKind::kStream: {
      const GpuOp& op = trace.ops[event.row];
      if (op.kind == OpKind::kKernel) return kernels_[trace.kernel_index_of(op)];
      return op.kind == OpKind::kMemset ? memsets_
                                        : has_kind(copies_, trace.transfers[op.detail].kind);
    }
    case TrackKind::kCalls:
      return texts_[trace.calls[event.row].name];
    case TrackKind::kRanges:
      return texts_[trace.ranges[event.row].text];
    case TrackKind::kPauses:
    case TrackKind::kOverheads:
      return has_kind(overheads_, trace.overheads[event.row].kind);
    case TrackKind::kUnifiedMemory:
      return has_kind(migrations_, trace.unified_memory[event.row].kind);
  }
  return false;
}

SearchResult find_event(const EventTables& tables, const NameFilter& filter,
                        std::optional<EventRef> from, bool backwards) {
  const Trace& trace = tables.trace;
  const SearchPlace here = from ? SearchPlace(span_of(tables, *from).start, from->kind, from->row)
                                : SearchPlace(kNoTime, {}, 0);
  const auto sooner = [backwards](const SearchPlace& one, const SearchPlace& other) {
    return backwards ? other < one : one < other;
  };
  SearchResult result;
  std::uint64_t ahead = 0;
  std::optional<SearchPlace> next;
  std::optional<SearchPlace> first;  // to go round to
  const auto consider = [&](TrackKind kind, Index row, Span span) {
    if (!span.valid() || !filter.matches({kind, row})) return;
    const SearchPlace place(span.start, kind, row);
    ++result.matches;
    if (!first || sooner(place, *first)) first = place;
    if (!sooner(here, place)) return;
    ++ahead;
    if (!next || sooner(place, *next)) next = place;
  };
  const auto search = [&](const auto& events, TrackKind kind) {
    for (Index row = 0; row < events.size(); ++row) consider(kind, row, events[row].span);
  };
  search(trace.ops, TrackKind::kStream);
  search(trace.calls, TrackKind::kCalls);
  search(trace.ranges, TrackKind::kRanges);
  search(tables.stretches, TrackKind::kStretches);
  search(trace.unified_memory, TrackKind::kUnifiedMemory);
  for (Index row = 0; row < trace.overheads.size(); ++row) {
    const Overhead& overhead = trace.overheads[row];
    consider(overhead.is_pause() ? TrackKind::kPauses : TrackKind::kOverheads, row, overhead.span);
  }

  if (!first) return result;
  if (!next) ahead = result.matches;
  const auto [start, kind, row] = next.value_or(*first);
  result.event = EventRef{kind, row};
  result.number = backwards ? ahead : result.matches - ahead + 1;
  return result;
}

}  // namespace gprof::analyzer
