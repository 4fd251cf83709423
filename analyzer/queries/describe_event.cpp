#include "analyzer/queries/describe_event.h"
#include "analyzer/model/ranges.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/model/nccl_kernels.h"
#include "analyzer/model/stacks.h"
#include "analyzer/present/stacks/frame_names.h"
#include "analyzer/queries/host_code.h"
#include "analyzer/stats/host/place_wording.h"
#include "analyzer/text/kernel_names.h"
#include "analyzer/text/kind_names.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kLongestName = 300;

std::string call_name(const Trace& trace, const ApiCall& call) {
  return call.name == 0 ? "unknown call" : safe_text(trace.texts[call.name]);
}

class Describer {
 public:
  Describer(const Trace& trace, const Analysis& analysis, std::size_t most_frames,
            EventDescription& description)
      : trace_(trace), analysis_(analysis), most_frames_(most_frames), description_(description) {}

  void describe(const GpuOp& op) {
    if (op.instrumented) {
      const std::optional<Time> median = gpu_time(trace_, op, analysis_.shape_medians);
      add_times(op.span, median ? fmt::format("~{} (an estimate: measuring slowed this launch)",
                                              format_duration(*median))
                                : "not measured: measuring slowed this launch");
    } else if (op.estimated && !op.has_duration()) {
      add_times(op.span, "not measured: this launch of its graph was timed whole");
    } else if (op.estimated) {
      add_times(op.span, fmt::format("~{} (an estimate: this launch of its graph was timed whole)",
                                     format_duration(op.span.duration())));
    } else {
      const std::uint64_t count = trace_.count_of(op);
      add_times(op.span, format_duration(op.span.duration()) +
                             (count > 1 ? fmt::format(", for all {}", format_count(count)) : ""));
    }
    if (const Time waiting = trace_.waiting_of(op); waiting > 0) {
      add("waiting", format_duration(waiting) + " of that, for the kernel before it");
    }
    if (!trace_.has_true_starts()) description_.details.front().value = kNotMeasured;
    const Index frame = trace_.stack_of(op);
    const bool was_captured =
        op.graph_node != kNone && trace_.graph_nodes[op.graph_node].frame != kNone;
    add_origin(was_captured ? "captured at" : "line", frame);
    if (op.kind == OpKind::kKernel) {
      add_launch(op);
    } else {
      add_transfer(op);
    }
    add("GPU", trace_.gpus[trace_.context_of(op).gpu].label);
    if (const auto stream = trace_.stream_id_of(op)) add("stream", std::to_string(*stream));
    if (op.graph_node != kNone) {
      const GraphNode& node = trace_.graph_nodes[op.graph_node];
      add("graph", trace_.is_whole_graph(op) ? fmt::format("{}, all of it", node.graph)
                                             : fmt::format("{}, node {}", node.graph, node.node));
    }
    if (op.call != kNone) {
      const ApiCall& call = trace_.calls[op.call];
      add("launched by", trace_.threads[call.thread].id == kUnknownId
                             ? call_name(trace_, call)
                             : fmt::format("{} on thread {}", call_name(trace_, call),
                                           trace_.threads[call.thread].id));
      if (was_captured) add_line("launched at", trace_.stack_of(call));
      add_range_around(call);
    }
    add_stack(frame);
  }

  void describe(const ApiCall& call) {
    add_host_times(call.span, call.thread);
    add_origin("line", trace_.stack_of(call));
    if (call.correlation != 0) add("correlation id", std::to_string(call.correlation));
    if (call.result != 0) add("result", fmt::format("CUDA error {}", call.result));
    const auto position = static_cast<Index>(&call - trace_.calls.data());
    add_collectives(position);
    const auto sync = std::ranges::lower_bound(trace_.syncs, position, {}, &Sync::call);
    if (sync != trace_.syncs.end() && sync->call == position) {
      const bool on_stream = sync->kind == format::SyncKind::kStream &&
                             sync->stream_id != format::SyncRecord::kNoStream;
      add("waited for",
          on_stream ? fmt::format("stream {}", sync->stream_id) : std::string(name_of(sync->kind)));
    }
    add_range_around(call);
    add_stack(trace_.stack_of(call));
  }

  void describe(const Stretch& stretch) {
    if (stretch.kind == StretchKind::kStep) {
      const Loop& loop = analysis_.steps.loops[stretch.subject];
      return add_step(loop, loop.steps[stretch.detail]);
    }
    const bool is_sampled = stretch.kind >= StretchKind::kCaller;
    add_times(stretch.span,
              format_duration(stretch.span.duration()) + (is_sampled ? ", from samples" : ""));
    add_origin("line", stretch.subject);
    add_line("waited for", stretch.worker);
    if (stretch.kind == StretchKind::kSample) {
      add("thread was",
          std::string(state_in_words(static_cast<format::HostState>(stretch.detail))));
    }
    add_stack(stretch.subject);
  }

  void describe(const Range& range) {
    add_host_times(range.span, range.thread);
    if (range.domain != 0) add("domain", safe_text(trace_.texts[range.domain]));
    if (range.category != 0) add("category", safe_text(category_of(range, trace_.texts)));
    if (std::string payload = payload_of(range); !payload.empty())
      add("payload", std::move(payload));
    if (range.unclosed) add("end", "never closed; shown to the end of its process");
  }

  void describe(const Overhead& overhead) {
    add_times(overhead.span, format_duration(overhead.span.duration()));
    add("thread", std::to_string(trace_.threads[overhead.thread].id));
    if (overhead.kernel_name != 0) add_kernel_name(demangle(trace_.texts[overhead.kernel_name]));
    if (overhead.is_pause())
      add("cause", "the profiler held this thread to capture or measure a launch");
  }

  void describe(const UnifiedMemoryEvent& event) {
    add_times(event.span, format_duration(event.span.duration()));
    if (is_migration(event.kind)) {
      add("size", format_bytes(event.amount));
    } else {
      add("faults", format_count(event.amount));
    }
    add("address", fmt::format("{:#x}", event.address));
  }

 private:
  void add(std::string name, std::string value) {
    description_.details.push_back({std::move(name), std::move(value)});
  }

  void add_times(Span span, const std::string& duration) {
    const std::string unknown = "not measured: the recorded times are invalid";
    description_.span = span;
    add("start", span.valid() ? format_moment(span.start) : unknown);
    add("duration", span.valid() ? duration : unknown);
  }

  void add_own_times(Span span, Time own) {
    std::string duration = format_duration(own);
    if (own < span.duration()) {
      duration += fmt::format(", without {} of pauses", format_duration(span.duration() - own));
    }
    add_times(span, duration);
  }

  void add_host_times(Span span, Index thread) {
    add_own_times(span, trace_.own_time(span, thread));
    if (trace_.threads[thread].id != kUnknownId)
      add("thread", std::to_string(trace_.threads[thread].id));
  }

  void add_kernel_name(const std::string& name) {
    description_.whole_name = static_cast<Index>(description_.details.size());
    add("kernel", elide_middle(safe_text(name), kLongestName));
  }

  void add_launch(const GpuOp& op) {
    const LaunchConfig& config = trace_.configs[op.detail];
    const Shape& shape = trace_.shapes[config.shape];
    add_kernel_name(trace_.kernels[shape.kernel].name);
    add_collectives(op.call);
    add("shape", describe_shape(shape));
    const KnownResources used = trace_.known_resources(op.detail);
    if (used.registers_per_thread) add("registers", std::to_string(*used.registers_per_thread));
    if (const auto shared = used.shared_bytes()) add("shared memory", format_bytes(*shared));
    description_.flag = flag_of(trace_, analysis_, op);
    for (const Finding& finding : analysis_.findings) {
      if (finding.kernel != shape.kernel) continue;
      const std::string place = place_of(trace_, finding);
      add(std::string(name_of(finding.severity)),
          place.empty() ? finding.title : fmt::format("{}: {}", place, finding.title));
    }
  }

  void add_transfer(const GpuOp& op) {
    const Transfer& transfer = trace_.transfers[op.detail];
    const std::optional<std::uint64_t> bytes = trace_.bytes_of(op);
    add("size", format_or(bytes, format_bytes));
    if (auto rate = format_bandwidth(transfer.bytes, op.span.duration()); rate && bytes) {
      add("rate", *rate);
    }
    if (op.kind == OpKind::kMemset) return;
    add("memory", fmt::format("{} to {}", name_of(transfer.source), name_of(transfer.destination)));
    if (transfer.kind == format::CopyKind::kPtoP) {
      add("devices", fmt::format("{} to {}", transfer.source_device, transfer.destination_device));
    }
  }

  // One kernel may carry a whole group of them.
  void add_collectives(Index call) {
    const auto asked =
        std::ranges::lower_bound(trace_.collective_calls, call, {}, &CollectiveCall::call);
    if (asked == trace_.collective_calls.end() || asked->call != call) return;
    std::string text(name_of(asked->kind));
    if (asked->bytes > 0) text += " of " + format_bytes(asked->bytes);
    if (asked->bytes > 0 && asked->bytes_of_one_rank) text += " a rank";
    if (asked->ranks > 0) text += " among " + counted(asked->ranks, "rank");
    add("collective", std::move(text));
  }

  void add_line(const char* name, Index frame) {
    const std::optional<HostPlace> place = user_place(trace_, frame);
    if (!place) return;
    const std::string text = elide_end(host_text(trace_, *place), kLongestName);
    add(name, place_in_words(*place) + (text.empty() ? "" : "  " + text));
  }

  void add_origin(const char* line_name, Index frame) {
    using enum format::FrameKind;
    add_line(line_name, frame);
    for (const auto& [name, kind] :
         {std::pair("operator", kOperator), std::pair("backward", kBackward),
          std::pair("module", kModule)}) {
      const Index found = innermost(trace_, frame, kind);
      if (found != kNone) add(name, function_name(trace_, trace_.frames[found]));
    }
  }

  void add_stack(Index frame) {
    std::vector<const Frame*> frames;
    for (Index at = frame; at != kNone; at = trace_.frames[at].caller) {
      frames.push_back(&trace_.frames[at]);
    }
    const bool is_folded = frames.size() > most_frames_ && user_frame(trace_, frame) != kNone;
    if (is_folded) std::erase_if(frames, [](const Frame* one) { return !one->is_users; });
    for (std::size_t at = 0; at < std::min(frames.size(), most_frames_); ++at) {
      const Frame& one = *frames[at];
      std::string text = function_name(trace_, one);
      if (one.file != 0) text += "  " + file_and_line(trace_.texts[one.file], one.line);
      add(at > 0 ? "" : is_folded ? "own frames" : "stack", std::move(text));
    }
    if (frames.size() > most_frames_) {
      add("", "and " + counted(frames.size() - most_frames_, "outer frame"));
    }
  }

  void add_step(const Loop& loop, const Step& step) {
    add_own_times(step.span, step.own);
    add("GPU busy", format_or(share_of(step.busy, step.own), format_share));
    add("median steady step", format_duration(loop.median));
  }

  void add_range_around(const ApiCall& call) {
    const Index range = trace_.range_of(call);
    if (range == kNone) return;
    add(trace_.coverage.nvtx ? "NVTX range" : "range",
        range_name(trace_, trace_.ranges[range].domain, trace_.ranges[range].text));
  }

  const Trace& trace_;
  const Analysis& analysis_;
  std::size_t most_frames_;
  EventDescription& description_;
};

}  // namespace

Index stack_of(const EventTables& tables, EventRef event) {
  const Trace& trace = tables.trace;
  if (event.kind == TrackKind::kStream) return trace.stack_of(trace.ops[event.row]);
  if (event.kind == TrackKind::kCalls) return trace.stack_of(trace.calls[event.row]);
  if (event.kind != TrackKind::kStretches) return kNone;
  const Stretch& stretch = tables.stretches[event.row];
  return stretch.kind == StretchKind::kStep ? kNone : stretch.subject;
}

std::string event_name(const EventTables& tables, EventRef event) {
  const Trace& trace = tables.trace;
  switch (event.kind) {
    case TrackKind::kStretches:
      return stretch_name(trace, tables.analysis, tables.stretches[event.row]);
    case TrackKind::kStream:
      return op_name(trace, trace.ops[event.row]);
    case TrackKind::kCalls:
      return call_name(trace, trace.calls[event.row]);
    case TrackKind::kRanges:
      return elide_end(range_name(trace, 0, trace.ranges[event.row].text), kLongestName);
    case TrackKind::kPauses:
    case TrackKind::kOverheads:
      return std::string(name_of(trace.overheads[event.row].kind));
    case TrackKind::kUnifiedMemory:
      return std::string(name_of(trace.unified_memory[event.row].kind));
  }
  return {};
}

EventDescription describe_event(const EventTables& tables, EventRef event,
                                std::size_t most_frames) {
  const Trace& trace = tables.trace;
  EventDescription description{.name = event_name(tables, event)};
  Describer describer(trace, tables.analysis, most_frames, description);
  switch (event.kind) {
    case TrackKind::kStretches:
      describer.describe(tables.stretches[event.row]);
      break;
    case TrackKind::kStream:
      describer.describe(trace.ops[event.row]);
      break;
    case TrackKind::kCalls:
      describer.describe(trace.calls[event.row]);
      break;
    case TrackKind::kRanges:
      describer.describe(trace.ranges[event.row]);
      break;
    case TrackKind::kPauses:
    case TrackKind::kOverheads:
      describer.describe(trace.overheads[event.row]);
      break;
    case TrackKind::kUnifiedMemory:
      describer.describe(trace.unified_memory[event.row]);
      break;
  }
  return description;
}

}  // namespace gprof::analyzer
