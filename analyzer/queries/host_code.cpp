#include "analyzer/queries/host_code.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/model/stacks.h"
#include "analyzer/present/step_wording.h"
#include "analyzer/queries/step_parts.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

bool is_free(const LineCosts& costs) {
  return costs.gpu == 0 && costs.wait == 0 && costs.idle == 0;
}

// A lambda shares its line with its caller. Without lines, each function stands for itself.
bool is_same_line(const HostPlace& one, const HostPlace& other) {
  return one.line == other.line && one.file == other.file &&
         (one.line != 0 || one.function == other.function);
}

std::string costs_in_words(const LineCosts& costs) {
  std::vector<std::string> parts;
  if (costs.gpu > 0)
    parts.push_back("gives the GPU " + format_cost(costs, &LineCosts::gpu) + " of work");
  if (costs.wait > 0) parts.push_back("waits " + format_duration(costs.wait) + " for the GPU");
  if (costs.idle > 0) parts.push_back("leaves the GPU idle for " + format_duration(costs.idle));
  return list_all(parts);
}

}  // namespace

HostSource host_source(const Trace& trace, const HostPlace& place) {
  if (place.line == 0) {
    return {.problem = trace.coverage.source.empty()
                           ? "no line information: native code has it if it is built with -g"
                           : "the imported file names only the function"};
  }
  HostSource found{{.line = place.line}, "the trace does not hold the text of this line"};
  for (Index at = 0; at < trace.sources.size(); ++at) {
    const Source& source = trace.sources[at];
    if (source.path != place.file) continue;
    const bool has_line = !source.line(place.line).value_or("").empty();
    if (has_line || !source.problem.empty()) found.problem = safe_text(source.problem);
    if (!source.text.empty()) found.location.source = at;
    if (has_line) break;
  }
  return found;
}

std::string host_text(const Trace& trace, const HostPlace& place) {
  return quote_of(trace, place).value_or("");
}

std::optional<HostPlace> host_line_of(const EventTables& tables, EventRef event) {
  return user_place(tables.trace, stack_of(tables, event));
}

std::optional<EventRef> example_of(const EventTables& tables, const HostPlace& place) {
  const Trace& trace = tables.trace;
  std::vector<bool> is_its(trace.frames.size());
  for (Index at = 0; at < trace.frames.size(); ++at) {
    const Frame& frame = trace.frames[at];
    is_its[at] = frame.is_users ? is_same_line(place_of(trace, frame), place)
                                : frame.caller != kNone && is_its[frame.caller];
  }
  Span steady;
  for (const Loop& loop : tables.analysis.steps.loops) steady = steady.joined(loop.steady);
  std::optional<EventRef> best;
  std::pair<bool, Time> most;
  const auto consider = [&](TrackKind kind, std::size_t events, std::size_t most_events) {
    const std::size_t count = std::min(events, most_events);
    const auto first = static_cast<Index>((events - count) / 2);
    for (Index row = first; row < first + count; ++row) {
      const Index frame = stack_of(tables, {kind, row});
      if (frame == kNone || !is_its[frame]) continue;
      if (kind == TrackKind::kStretches && tables.stretches[row].kind != StretchKind::kIdle)
        continue;
      const Span span = span_of(tables, {kind, row});
      const std::pair rank(span.start >= steady.start && span.start < steady.end, span.duration());
      if (!span.valid() || (best && rank <= most)) continue;
      best = EventRef{kind, row};
      most = rank;
    }
  };
  constexpr std::size_t kMostEvents = 1'000'000;
  consider(TrackKind::kStream, trace.ops.size(), kMostEvents);
  consider(TrackKind::kStretches, tables.stretches.size(), SIZE_MAX);
  if (!best) consider(TrackKind::kCalls, trace.calls.size(), kMostEvents);
  return best;
}

std::optional<EventRef> gap_before(const EventTables& tables, const std::vector<Track>& tracks,
                                   Index op, const HostPlace& place) {
  const Trace& trace = tables.trace;
  const GpuOp& work = trace.ops[op];
  const Index gpu = trace.context_of(work).gpu;
  Index before = op;
  while (before > 0 && trace.context_of(trace.ops[--before]).gpu != gpu) {
  }
  const Span gap{trace.ops[before].span.end, work.span.start};
  std::optional<EventRef> best;
  Time longest = user_place(trace, trace.stack_of(work)) == place ? work.span.duration() : 0;
  for (const Track& track : tracks) {
    if (track.stretches != StretchKind::kIdle || track.gpu != gpu) continue;
    const Lane& lane = track.lanes.front();
    for (auto [at, end] = lane.touching(gap); at < end; ++at) {
      const EventRef stretch{track.kind, lane.row(at)};
      if (lane.span(at).duration() <= longest || host_line_of(tables, stretch) != place) continue;
      best = stretch;
      longest = lane.span(at).duration();
    }
  }
  return best;
}

LineCosts costs_of(const Analysis& analysis, const HostLine& line, bool in_a_step) {
  if (!in_a_step) return line.all;
  const std::uint64_t steps = std::max<std::uint64_t>(steady_steps(analysis.steps), 1);
  const auto mean = [steps](Time time) { return time / static_cast<Time>(steps); };
  return {(line.steady.launches + steps / 2) / steps, mean(line.steady.gpu), mean(line.steady.wait),
          mean(line.steady.idle), line.steady.estimates};
}

std::string format_cost(const LineCosts& costs, Time LineCosts::*which) {
  return format_estimate(costs.*which, which == &LineCosts::gpu && costs.estimates > 0);
}

std::vector<const HostLine*> costly_lines(const Analysis& analysis, bool in_a_step) {
  std::vector<const HostLine*> lines;
  for (const HostLine& line : analysis.host.lines) {
    if (!is_free(in_a_step ? line.steady : line.all)) lines.push_back(&line);
  }
  // Where there are steps, the analysis has ranked the lines by those.
  if (!in_a_step && !analysis.steps.loops.empty()) {
    std::ranges::stable_sort(lines, std::greater(), [](const HostLine* line) {
      return static_cast<double>(line->all.gpu) + static_cast<double>(line->all.idle);
    });
  }
  return lines;
}

std::map<std::uint32_t, LineCosts> costs_in_file(const Analysis& analysis, const std::string& file,
                                                 bool in_a_step) {
  std::map<std::uint32_t, LineCosts> by_line;
  for (const HostLine& line : analysis.host.lines) {
    if (line.place.file == file) by_line[line.place.line].add(costs_of(analysis, line, in_a_step));
  }
  return by_line;
}

std::string describe_line(const Analysis& analysis, const HostPlace& place) {
  LineCosts all;
  LineCosts step;
  for (const HostLine& line : analysis.host.lines) {
    if (!is_same_line(line.place, place)) continue;
    all.add(line.all);
    step.add(costs_of(analysis, line, /*in_a_step=*/true));
  }
  if (is_free(all)) return "It has no time of its own: that goes to the lines that it calls.";
  if (leads_with_steps(analysis) && !is_free(step))
    return "In a mean steady step it " + costs_in_words(step) + ".";
  return (leads_with_steps(analysis) ? "Outside the steady steps it " : "In the whole run it ") +
         costs_in_words(all) + ".";
}

}  // namespace gprof::analyzer
