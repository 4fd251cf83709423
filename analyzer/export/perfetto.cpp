// The JSON trace events that Perfetto's UI opens. Each process is one of its processes, and each
// stream, thread and list of NVTX ranges one of its threads.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/export/perfetto_arguments.h"
#include "analyzer/export/rows.h"
#include "analyzer/model/ranges.h"
#include "analyzer/present/gpu_tracks.h"
#include "analyzer/present/stacks/frame_names.h"
#include "analyzer/present/stacks/stretches.h"
#include "analyzer/present/wording.h"
#include "analyzer/text/kind_names.h"
#include "analyzer/text/safe_text.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kLanesTriedInTurn = 8;

struct EventLane {
  Index pid = 0;
  Index tid = 0;
  std::vector<Span> open;  // the last slice and those around it, outermost first
};

// Perfetto drops a slice that overlaps another of its thread without lying inside it, so such a
// slice goes to a further lane.
struct EventTrack {
  Index pid = 0;
  std::string name;
  bool nests = false;
  std::vector<EventLane> lanes;
  std::size_t last_used = 0;
  std::set<std::pair<Time, std::size_t>> further_lanes;  // by when each is free again
};

class PerfettoWriter {
 public:
  PerfettoWriter(const ExportInput& input, std::ostream& out)
      : input_(input),
        trace_(input.trace),
        out_(out),
        stacks_(trace_),
        run_pid_(static_cast<Index>(trace_.processes.size()) + 1),
        next_tid_(run_pid_ + 1) {}

  Caveats write() {
    out_ << R"({"displayTimeUnit":"ns","traceEvents":[)" << '\n'
         << fmt::format(R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":"Run"}}}})",
                        run_pid_);
    for (Index process = 0; process < trace_.processes.size(); ++process) {
      event(R"("ph":"M","name":"process_name","pid":{},"args":{{"name":{}}})", process + 1,
            json_string(trace_.processes[process].label));
    }
    write_calls();
    Caveats caveats = write_gpu_work();
    write_ranges();
    write_stretches();
    write_overheads();
    write_memory();
    for (const Gpu& gpu : trace_.gpus) {
      for (const GpuTrack& track : gpu_tracks()) write_gpu_track(gpu, track);
    }
    write_remarks();
    out_ << "\n]";
    write_stack_frames(trace_, out_);
    out_ << "}\n";
    return caveats;
  }

 private:
  template <class... Values>
  void event(fmt::format_string<Values...> members, Values&&... values) {
    if (out_) out_ << ",\n{" + fmt::format(members, std::forward<Values>(values)...) + "}";
  }

  static bool add_to_lane(EventTrack& track, std::size_t position, Span span) {
    std::vector<Span>& open = track.lanes[position].open;
    if (span.start < open.back().start) return false;
    const auto over =
        std::ranges::partition_point(open, [&](Span outer) { return outer.end > span.start; });
    if (over != open.begin() && (!track.nests || span.end > std::prev(over)->end)) return false;
    if (over == open.begin() && track.further_lanes.erase({open.front().end, position}) > 0) {
      track.further_lanes.emplace(span.end, position);
    }
    open.erase(over, open.end());
    open.push_back(span);
    track.last_used = position;
    return true;
  }

  // Slices of one track come by start, or nearly so. Any number may be open at once, so of the
  // further lanes only two are tried: that of the slice before, and the first to be free.
  const EventLane& lane_for(EventTrack& track, Span span) {
    for (std::size_t lane = 0; lane < std::min(track.lanes.size(), kLanesTriedInTurn); ++lane) {
      if (add_to_lane(track, lane, span)) return track.lanes[lane];
    }
    if (!track.further_lanes.empty() &&
        (add_to_lane(track, track.last_used, span) ||
         add_to_lane(track, track.further_lanes.begin()->second, span))) {
      return track.lanes[track.last_used];
    }
    track.last_used = track.lanes.size();
    if (track.last_used >= kLanesTriedInTurn)
      track.further_lanes.emplace(span.end, track.last_used);
    track.lanes.push_back({track.pid, next_tid_++, {span}});
    const std::size_t count = track.lanes.size();
    event(R"("ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":{}}})", track.pid,
          track.lanes.back().tid,
          json_string(count == 1 ? track.name : fmt::format("{} ({})", track.name, count)));
    return track.lanes.back();
  }

  // `name` is JSON.
  const EventLane& slice(EventTrack& track, Span span, std::string_view category,
                         std::string_view name, const EventArguments& arguments = {},
                         Index frame = kNone) {
    const EventLane& lane = lane_for(track, span);
    event(R"("ph":"X","cat":"{}","name":{},"pid":{},"tid":{},"ts":{},"dur":{},{}"args":{{{}}})",
          category, name, lane.pid, lane.tid, thousandths(span.start), thousandths(span.duration()),
          frame == kNone ? "" : fmt::format(R"("sf":{},)", frame), arguments.members());
    return lane;
  }

  void mark(EventTrack& track, Time time, std::string_view category, std::string_view name,
            const EventArguments& arguments = {}) {
    const EventLane& lane = track.lanes.empty() ? lane_for(track, {0, 0}) : track.lanes.front();
    event(R"("ph":"i","s":"t","cat":"{}","name":{},"pid":{},"tid":{},"ts":{},"args":{{{}}})",
          category, json_string(name), lane.pid, lane.tid, thousandths(time), arguments.members());
  }

  [[nodiscard]] std::vector<EventTrack> thread_tracks(std::string_view what) const {
    std::vector<EventTrack> tracks;
    tracks.reserve(trace_.threads.size());
    for (const Thread& thread : trace_.threads) {
      const std::string name = thread.name.empty() ? std::to_string(thread.id) : thread.name;
      tracks.push_back(
          {thread.process + 1,
           thread.id == kUnknownId ? std::string(what) : fmt::format("{}, thread {}", what, name),
           true});
    }
    return tracks;
  }

  void write_calls() {
    call_tracks_ = thread_tracks("CUDA calls");
    for_each_exported_call(input_, [&](const ApiCall& call) {
      EventArguments arguments;
      if (call.correlation != 0) arguments.json("correlation", std::to_string(call.correlation));
      if (call.result != 0) arguments.json("error", std::to_string(call.result));
      const Index frame = trace_.stack_of(call);
      const EventLane& lane = slice(call_tracks_[call.thread], call.span, "api",
                                    json_string(trace_.call_name(call.name)),
                                    arguments.add(stacks_.line(frame)), frame);
      const bool displaced = &lane != &call_tracks_[call.thread].lanes.front();
      if (displaced) displaced_calls_[&call] = lane.tid;
    });
  }

  // By config, as they are the same for each of its launches.
  [[nodiscard]] std::vector<EventArguments> launch_arguments() const {
    std::vector<std::string> flagged(trace_.kernels.size());
    for (const Finding& finding : input_.analysis.findings) {
      if (finding.kernel == kNone) continue;
      std::string& titles = flagged[finding.kernel];
      titles += (titles.empty() ? "" : "; ") + finding.title;
    }
    const std::vector<std::optional<double>> occupancies = occupancy_by_config(trace_);
    std::vector<EventArguments> all(trace_.configs.size());
    for (Index config = 0; config < all.size(); ++config) {
      constexpr std::size_t kLongestEventName = 500;
      const Shape& shape = trace_.shapes[trace_.configs[config].shape];
      const KnownResources used = trace_.known_resources(config);
      all[config]
          .text("kernel",
                elide_middle(safe_text(trace_.kernels[shape.kernel].name), kLongestEventName))
          .text("shape", describe_shape(shape))
          .number("registers_per_thread", used.registers_per_thread)
          .number("static_shared_bytes", used.static_shared_bytes)
          .number("dynamic_shared_bytes", used.dynamic_shared_bytes)
          .number("theoretical_occupancy", occupancies[config])
          .text("findings", flagged[shape.kernel]);
    }
    return all;
  }

  Caveats write_gpu_work() {
    std::vector<EventTrack> tracks(trace_.streams.size());
    const std::vector<EventArguments> of_launches = launch_arguments();
    first_launches_.assign(trace_.shapes.size(), kNoTime);
    return for_each_timed_op(input_, out_, "duration", [&](const GpuOp& op, Time duration) {
      EventTrack& track = tracks[op.stream];
      if (track.name.empty()) name_stream_track(track, op);
      EventArguments arguments;
      if (op.kind == OpKind::kKernel) {
        arguments = of_launches[op.detail];
        Time& first = first_launches_[trace_.shape_of(op)];
        if (first == kNoTime) first = op.span.start;
      }
      arguments.number("bytes", trace_.bytes_of(op))
          .number("correlation", trace_.correlation_of(op));
      if (const Time waiting = trace_.waiting_of(op); waiting > 0)
        arguments.json("waiting_ns", std::to_string(waiting));
      if (!op.has_true_duration()) arguments.json("estimated", "true");
      const Index frame = trace_.stack_of(op);
      arguments.add(stacks_.whole(frame));
      constexpr std::array kCategories = {"kernel", "copy", "memset"};
      write_arrow(op, slice(track, {op.span.start, op.span.start + duration},
                            kCategories[static_cast<std::size_t>(op.kind)],
                            json_string(op_name(trace_, op)), arguments, frame));
    });
  }

  void name_stream_track(EventTrack& track, const GpuOp& op) const {
    const Context& context = trace_.context_of(op);
    track.pid = context.process + 1;
    track.name = trace_.gpus[context.gpu].label;
    if (std::ranges::count(trace_.contexts, context.process, &Context::process) > 1) {
      track.name += fmt::format(", context {}", context.id);
    }
    if (const auto id = trace_.stream_id_of(op)) track.name += fmt::format(", stream {}", *id);
  }

  void write_arrow(const GpuOp& op, const EventLane& to) {
    if (op.call == kNone) return;
    const ApiCall& call = trace_.calls[op.call];
    if (!call.span.valid() || call.span.start > op.span.start) return;
    const EventLane& from = call_tracks_[call.thread].lanes.front();
    const auto displaced = displaced_calls_.find(&call);
    const auto id = &op - trace_.ops.data() + 1;
    event(R"("ph":"s","cat":"launch","name":"launch","id":{},"pid":{},"tid":{},"ts":{})", id,
          from.pid, displaced == displaced_calls_.end() ? from.tid : displaced->second,
          thousandths(call.span.start));
    event(R"("ph":"f","bp":"e","cat":"launch","name":"launch","id":{},"pid":{},"tid":{},"ts":{})",
          id, to.pid, to.tid, thousandths(op.span.start));
  }

  void write_ranges() {
    std::vector<EventTrack> tracks = thread_tracks("NVTX");
    for (const Range& range : trace_.ranges) {
      if (!range.span.valid()) continue;
      const std::string name = range_name(trace_, range.domain, range.text);
      EventArguments arguments;
      arguments.text("category", category_of(range, trace_.texts));
      if (const std::string payload = payload_of(range); !payload.empty()) {
        // JSON has no number for inf or nan.
        arguments.json("payload",
                       std::isdigit(payload.back()) != 0 ? payload : json_string(payload));
      }
      if (range.is_mark) {
        mark(tracks[range.thread], range.span.start, "nvtx", name, arguments);
        continue;
      }
      if (range.unclosed) arguments.json("unclosed", "true");
      slice(tracks[range.thread], range.span, "nvtx", json_string(name), arguments);
    }
  }

  void write_stretches() {
    const Stretches stretches = find_stretches(trace_, input_.analysis);
    const std::vector<EventTrack> of_threads = thread_tracks(title_of(StretchKind::kSample));
    for (const StretchRun& run : stretches.runs) {
      const bool is_step = run.kind == StretchKind::kStep;
      const bool is_sample = run.kind == StretchKind::kSample;
      EventTrack track = is_sample ? of_threads[run.owner]
                                   : EventTrack{run.process + 1,
                                                fmt::format("{}, {}", trace_.gpus[run.owner].label,
                                                            is_step ? "steps" : "idle")};
      for (Index row = run.first; row < run.end; ++row) {
        const Stretch& stretch = stretches.all[row];
        const Index frame = is_step ? kNone : stretch.subject;
        slice(track, stretch.span,
              is_sample ? "sample"
              : is_step ? "step"
                        : "idle",
              json_string(stretch_name(trace_, input_.analysis, stretch)),
              is_sample ? EventArguments() : stacks_.whole(frame), frame);
      }
    }
  }

  // These two tables are in no order, so they are asynchronous events, which Perfetto lays out.
  void write_overheads() {
    std::uint64_t id = 0;
    const auto write_one = [&](Span span, const char* category, std::string_view name,
                               Index process) {
      if (!span.valid()) return;
      ++id;
      for (const auto& [phase, time] : {std::pair('b', span.start), std::pair('e', span.end)}) {
        event(R"("ph":"{}","cat":"{}","name":"{}","id2":{{"local":"{:#x}"}},"pid":{},"ts":{})",
              phase, category, name, id, process + 1, thousandths(time));
      }
    };
    for (const Overhead& overhead : trace_.overheads) {
      write_one(overhead.span, "overhead", name_of(overhead.kind),
                trace_.threads[overhead.thread].process);
    }
    for (const UnifiedMemoryEvent& one : trace_.unified_memory) {
      write_one(one.span, "unified-memory", name_of(one.kind), one.process);
    }
  }

  void write_memory() {
    for (const Gpu& gpu : trace_.gpus) {
      const std::string name = json_string("Memory of " + gpu.label);
      for (const MemoryLevel& level : gpu.memory) {
        event(R"("ph":"C","name":{},"pid":{},"ts":{},"args":{{"bytes":{}}})", name, run_pid_,
              thousandths(level.time), level.bytes);
      }
    }
  }

  // A counter has no gaps, and 0 would read as idle.
  void write_samples(const std::string& name, const GpuTrack& track,
                     std::span<const format::LiveSampleRecord> samples) {
    const std::string quoted = json_string(name + " (-1: not measured)");
    std::optional<double> last;
    const auto write = [&](std::uint64_t time, double value) {
      if (std::exchange(last, value) == value) return;
      event(R"("ph":"C","name":{},"pid":{},"ts":{},"args":{{"{}":{:.4g}}})", quoted, run_pid_,
            thousandths(static_cast<Time>(time)), track.unit, value);
    };
    for (std::size_t at = 0; at < samples.size(); ++at) {
      const std::optional<double> value = track.value_in(samples[at]);
      if (!value && !last) continue;
      write(samples[at].start, value.value_or(-1));
      if (at + 1 == samples.size() || samples[at + 1].start > samples[at].end)
        write(samples[at].end, -1);
    }
  }

  void write_gpu_track(const Gpu& gpu, const GpuTrack& track) {
    if (track.figure) {
      if (!track.highest(gpu)) return;
      write_samples(fmt::format("{} of {}", track.label, gpu.label), track, gpu.use);
      // Perfetto cuts the middle out of a long name.
      return write_samples(fmt::format("{} in bursts, of {}", track.label, gpu.label), track,
                           gpu.bursts);
    }
    const std::string name = json_string(fmt::format("{} of {}", track.label, gpu.label));
    for (const format::GpuStateRecord& state : gpu.states) {
      if (!state.has(track.needs)) continue;
      event(R"("ph":"C","name":{},"pid":{},"ts":{},"args":{{"{}":{}}})", name, run_pid_,
            thousandths(static_cast<Time>(state.time)), track.unit.empty() ? "on" : track.unit,
            track.value(state));
    }
  }

  // A finding stands at its example or at its kernel's first launch.
  void write_remarks() {
    EventTrack notices{run_pid_, "Notices"};
    for (const std::string& alert : alerts(trace_, input_.analysis))
      mark(notices, 0, "notice", alert);
    EventTrack findings{run_pid_, "Findings"};
    for (const Finding& finding : input_.analysis.findings) {
      Time time = finding.shape == kNone ? 0 : first_launches_[finding.shape];
      if (finding.example.stream != kNone) time = finding.example.start;
      mark(findings, std::max<Time>(time, 0), "finding",
           fmt::format("{}: {}", label_of(trace_, finding), finding.title),
           EventArguments()
               .text("rule", finding.rule)
               .text("severity", name_of(finding.severity))
               .text("place", place_of(trace_, finding, /*whole_path=*/true))
               .text("host", finding.host
                                 ? fmt::format("{}:{}", finding.host->file, finding.host->line)
                                 : "")
               .text("source", lone_quote_of(trace_, finding))
               .text("message", finding.message)
               .text("advice", finding.advice));
    }
  }

  const ExportInput& input_;
  const Trace& trace_;
  std::ostream& out_;
  StackArguments stacks_;
  // Ids are our own, since real ones can be alike on two hosts.
  Index run_pid_;
  Index next_tid_;
  std::vector<EventTrack> call_tracks_;              // by thread
  std::map<const ApiCall*, Index> displaced_calls_;  // the few that are not in the first lane
  std::vector<Time> first_launches_;                 // by shape
};

Caveats write_perfetto(const ExportInput& input, std::ostream& out) {
  require_single_launches(input);
  return PerfettoWriter(input, out).write();
}

}  // namespace

extern const ExportFormat kPerfettoFormat = {.name = "perfetto",
                                             .extension = ".json",
                                             .write = write_perfetto,
                                             .description = "A trace for Perfetto's UI"};

}  // namespace gprof::analyzer
