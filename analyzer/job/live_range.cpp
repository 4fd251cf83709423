#include "analyzer/job/live_range.h"

#include <algorithm>

#include "analyzer/job/job_source.h"

namespace gprof::analyzer {
namespace {

const Range* find_live_range(const Trace& trace, const LiveRange& wanted) {
  std::vector<const Range*> found;
  for (const Range& range : trace.ranges) {
    if (trace.texts[range.text] == wanted.name && !range.unclosed &&
        trace.processes[trace.threads[range.thread].process].info.pid == wanted.pid)
      found.push_back(&range);
  }
  std::ranges::sort(found, {}, [](const Range* range) { return range->span.start; });
  return wanted.number < found.size() ? found[wanted.number] : nullptr;
}

struct BegunWork {
  Span stretch;
  bool is_whole = true;
};

BegunWork work_begun_in(const Trace& trace, Span range) {
  const auto is_inside = [&](const ApiCall& call) {
    return call.span.start >= range.start && call.span.start <= range.end;
  };
  BegunWork work{range};
  std::vector<bool> has_work(trace.calls.size());
  for (const GpuOp& op : trace.ops) {
    if (op.call == kNone || !is_inside(trace.calls[op.call])) continue;
    has_work[op.call] = true;
    work.stretch.end = std::max(work.stretch.end, op.span.end);
  }
  int open_captures = 0;  // a launch that is captured into a graph runs nothing
  for (Index position = 0; position < trace.calls.size(); ++position) {
    const ApiCall& call = trace.calls[position];
    if (!is_inside(call) || call.result != 0) continue;
    const std::string_view name = trace.call_name(call.name);
    if (name.starts_with("cuStreamBeginCapture")) ++open_captures;
    if (name.starts_with("cuStreamEndCapture")) --open_captures;
    const bool launches = name.starts_with("cuLaunchKernel") ||
                          name.starts_with("cuLaunchCooperative") ||
                          name.starts_with("cuGraphLaunch");
    if (launches && open_captures == 0 && !has_work[position]) work.is_whole = false;
  }
  return work;
}

// The launcher speaks of all ranges so far, and of a placeholder for the program.
void describe_range_alone(const LiveRange& range, Trace& trace) {
  for (Launcher& launcher : trace.launchers) {
    launcher.info.command = {range.name};
    if (!range.is_measured) launcher.info.mode = "trace";
  }
  // The replays came after the range, and so slowed nothing in it.
  std::erase_if(trace.notices, [](const auto& notice) { return notice.code == "measured-beside"; });
  trace.replay_time.reset();
  if (range.is_measured) return;
  trace.counter_samples.clear();
  trace.source_samples.clear();
  trace.stall_samples.clear();
  trace.run_skips = kNoSkips;
  for (Process& process : trace.processes) process.skips = kNoSkips;
  for (LaunchConfig& config : trace.configs) config.skips = kNoSkips;
}

void add_unfiled_sources(const std::vector<UnfiledSource>& sources, Trace& trace) {
  for (const UnfiledSource& source : sources) {
    if (std::ranges::count(trace.texts, source.path) == 0) continue;
    std::ranges::replace(trace.texts, source.path, source.label);
    trace.sources.push_back({.path = source.label, .text = source.text});
  }
}

}  // namespace

std::optional<Job> analyze_live_range(const std::filesystem::path& path, const LiveRange& range,
                                      const std::vector<UnfiledSource>& sources,
                                      const Progress& progress) {
  const ReadProgress report = reporting_to(progress);
  const auto source = std::make_shared<JobSource>(path, report);
  for (std::size_t position = 0; position < source->recording.groups(); ++position) {
    Group group = source->recording.load(position, report);
    const Range* found = find_live_range(group.trace, range);
    if (found == nullptr) continue;
    const BegunWork work = work_begun_in(group.trace, found->span);
    const Index own = group.trace.threads[found->thread].process;

    Job job{.trace = std::move(group.trace), .source = source};
    Trace& trace = job.trace;
    for (Process& process : trace.processes) process.finished = work.is_whole;
    trace.processes[own].captured = SpanSet({work.stretch});
    describe_range_alone(range, trace);
    add_unfiled_sources(sources, trace);
    // That the launcher has not ended is no loss here.
    std::vector<Launcher> running = std::exchange(trace.launchers, {});
    source->recording.finish(trace, std::move(group.losses));
    trace.launchers = std::move(running);
    analyze_only_group(*source, job, work.stretch);
    return job;
  }
  return std::nullopt;
}

}  // namespace gprof::analyzer
