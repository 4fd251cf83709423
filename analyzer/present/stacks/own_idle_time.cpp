#include "analyzer/present/stacks/own_idle_time.h"

#include <algorithm>
#include <set>
#include <utility>

#include "analyzer/stats/host/frame_facts.h"
#include "analyzer/stats/host/gap_examiner.h"

namespace gprof::analyzer {
namespace {

// Each GPU gets a trace with just what observed_time() reads of the processes that used it.
std::vector<SpanSet> observed_by_gpu(const Trace& trace) {
  std::vector<std::set<Index>> gpus_of(trace.processes.size());
  std::vector<Trace> parts(trace.gpus.size());
  for (const Context& context : trace.contexts) {
    if (!gpus_of[context.process].insert(context.gpu).second) continue;
    parts[context.gpu].processes.push_back(trace.processes[context.process]);
  }
  for (const Overhead& overhead : trace.overheads) {
    for (const Index gpu : gpus_of[trace.threads[overhead.thread].process]) {
      parts[gpu].overheads.push_back(overhead);
    }
  }
  for (const GpuOp& op : trace.ops) {
    if (op.instrumented) parts[trace.context_of(op).gpu].ops.push_back(op);
  }
  std::vector<SpanSet> observed;
  observed.reserve(parts.size());
  for (Trace& part : parts) {
    part.duration = trace.duration;
    observed.push_back(part.processes.empty() ? SpanSet() : observed_time(part));
  }
  return observed;
}

std::vector<IdleSlice> cut_to_observed(const std::vector<IdleSlice>& slices,
                                       const std::vector<Span>& observed) {
  std::vector<IdleSlice> kept;
  kept.reserve(slices.size());
  for (const IdleSlice& slice : slices) {
    for (auto span = std::ranges::upper_bound(observed, slice.span.start, {}, &Span::end);
         span != observed.end() && span->start < slice.span.end; ++span) {
      kept.emplace_back(slice).span = {std::max(span->start, slice.span.start),
                                       std::min(span->end, slice.span.end)};
    }
  }
  return kept;
}

}  // namespace

OwnIdleTime own_idle_time(const Trace& trace, Time shortest_gap) {
  const bool is_one_group = trace.processes.size() == 1 || trace.gpus.size() == 1;
  OwnIdleTime idle{is_one_group ? std::vector(trace.gpus.size(), observed_time(trace))
                                : observed_by_gpu(trace)};
  std::vector<Span> anywhere;
  for (const SpanSet& own : idle.observed) {
    anywhere.insert(anywhere.end(), own.spans().begin(), own.spans().end());
  }
  SpanSet wanted(std::move(anywhere));
  if (shortest_gap > 0) {
    std::vector<Span> gaps;
    for_each_inner_gap(trace, [&](Index /*gpu*/, Span gap, Index /*next*/) {
      if (gap.duration() >= shortest_gap) gaps.push_back(gap);
    });
    if (gaps.empty()) return idle;
    wanted = wanted.without(wanted.without(SpanSet(std::move(gaps))));
  }
  IdleSlices all = idle_slices(trace, FrameFacts(trace), wanted);
  for (std::size_t gpu = 0; gpu < all.gpus.size(); ++gpu) {
    std::vector<IdleSlice> slices = std::move(all.gpus[gpu].slices);
    idle.slices.push_back(is_one_group ? std::move(slices)
                                       : cut_to_observed(slices, idle.observed[gpu].spans()));
  }
  return idle;
}

}  // namespace gprof::analyzer
