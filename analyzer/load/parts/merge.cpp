#include "analyzer/load/parts/merge.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "analyzer/load/parts/early_starts.h"
#include "analyzer/load/parts/event_order.h"
#include "analyzer/load/parts/join_call_details.h"
#include "analyzer/load/parts/join_faults.h"
#include "analyzer/load/parts/join_host.h"
#include "analyzer/load/parts/join_measurements.h"
#include "analyzer/load/parts/kept_waiting.h"
#include "analyzer/load/parts/link_calls.h"
#include "analyzer/load/parts/shape_numbering.h"
#include "analyzer/model/large_tables.h"

namespace gprof::analyzer {
namespace {

template <class T>
void move_to_end(std::vector<T>& from, std::vector<T>& to) {
  if (to.capacity() == 0) {
    to.swap(from);
  } else {
    append_and_release(from, to);
  }
  from = std::vector<T>();
}

// A table that only one part fills is taken over as it is.
template <class T>
void make_room_for_all(const std::vector<Part>& parts, std::vector<T> Part::*own,
                       std::vector<T>& merged) {
  std::uint64_t total = 0;
  std::uint64_t largest = 0;
  for (const Part& part : parts) {
    total += (part.*own).size();
    largest = std::max<std::uint64_t>(largest, (part.*own).size());
  }
  if (total > largest) make_room(merged, total);
}

std::optional<SpanSet> capture_windows(Part& part) {
  if (part.switches.empty()) return part.is_watched() ? std::optional(SpanSet()) : std::nullopt;
  std::ranges::stable_sort(part.switches, {}, &format::CaptureSwitch::time);
  std::vector<Span> windows;
  Time on_since = part.switches.front().on ? kNoTime : part.life.start;
  for (const format::CaptureSwitch& change : part.switches) {
    const auto time = static_cast<Time>(change.time);
    if (!change.on) {
      windows.push_back({std::exchange(on_since, kNoTime), time});
    } else if (on_since == kNoTime) {
      on_since = time;
    }
  }
  windows.push_back({on_since, part.life.end});
  return SpanSet(std::move(windows));
}

class Merger {
 public:
  Merger(Trace& trace, const std::vector<Part>& parts, SourceStore& sources)
      : trace_(trace), sources_(sources), texts_(trace.texts) {
    make_room_for_all(parts, &Part::ops, trace.ops);
    make_room_for_all(parts, &Part::calls, trace.calls);
  }

  // The process's own part, and then those with a HostInfo.
  void merge(const std::vector<Part*>& parts) {
    Part& part = *parts.front();
    process_ = size_of(trace_.processes);
    gpus_by_ordinal_.clear();
    trace_.processes.push_back({.info = part.process.value_or(format::ProcessInfo{}),
                                .life = part.life,
                                .finished = part.process_end.has_value(),
                                .has_device = !part.devices.empty(),
                                .captured = capture_windows(part),
                                .polled = part.process_end && part.process_end->polled,
                                .is_watched = part.is_watched()});
    for (const auto& [ordinal, device] : part.devices) gpu(part, ordinal);
    const Index first_config = size_of(trace_.configs);
    add_configs(part);
    sort_by_start(part.ops);
    join_measurements(part, trace_, sources_);
    join_faults(part, trace_);
    link_calls(part, trace_.texts, size_of(trace_.calls));
    join_collectives(part, trace_);
    HostJoiner host(parts, trace_, texts_);
    host.join_origins();
    host.join_stacks();
    host.join_blocks([&](std::uint32_t ordinal) { return gpu(part, ordinal); });
    part.stacks = std::vector<format::StackRecord>();
    add_gpu_work(part, first_config, host.graph_nodes());
    add_host_work(part, host.join_samples());
    add_memory_changes(part);
    for (const Part* own : parts) {
      add_gpu_states(part, own->gpu_states);
      add_live_samples(part, own->live_samples);
    }
  }

  void finish() {
    sort_events(trace_);
    mark_kernels_kept_waiting(trace_);
    find_early_starts(trace_);
    name_operations(trace_);
    find_linked_kernels(trace_);
    for (Gpu& gpu : trace_.gpus) {
      // Processes that share a GPU may each have a reading.
      std::ranges::stable_sort(gpu.states, {}, &format::GpuStateRecord::time);
      const auto is_repeat = [](const auto& one, const auto& other) {
        return one.time == other.time;
      };
      gpu.states.erase(std::unique(gpu.states.begin(), gpu.states.end(), is_repeat),
                       gpu.states.end());
      drop_overlapping(gpu.use);
      drop_overlapping(gpu.bursts);
      std::ranges::stable_sort(gpu.memory, {}, &MemoryLevel::time);
      std::uint64_t level = 0;
      for (MemoryLevel& change : gpu.memory) {
        level += change.bytes;
        change.bytes = static_cast<std::int64_t>(level);
      }
    }
  }

 private:
  Index gpu(const Part& part, std::uint32_t ordinal) {
    const auto [entry, first_use] = gpus_by_ordinal_.try_emplace(ordinal);
    if (!first_use) return entry->second;
    const auto described = part.devices.find(ordinal);
    const format::DeviceInfo info = described != part.devices.end()
                                        ? described->second
                                        : format::DeviceInfo{.ordinal = ordinal};
    const std::string& host = trace_.processes.back().info.host;
    entry->second = gpus_[info.uuid.empty() ? fmt::format("{} {}", host, ordinal) : info.uuid];
    if (entry->second == trace_.gpus.size()) trace_.gpus.push_back({.info = info, .host = host});
    return entry->second;
  }

  void add_configs(const Part& part) {
    for (Index position = 0; position < part.shapes.size(); ++position) {
      const format::LaunchShape& launch = part.shapes[position];
      const Index on_gpu = gpu(part, launch.device);
      trace_.configs.push_back(
          {.shape = shapes_.find(trace_, trace_.texts[part.text(launch.name)], launch, on_gpu),
           .process = process_,
           .gpu = on_gpu,
           .known = position != part.lost_shape && launch.block[0] != 0,
           .launch = launch});
    }
  }

  // Returns the new position of each of the part's streams. Contexts and streams go in id order.
  std::vector<Index> add_streams(const Part& part) {
    std::map<std::pair<std::uint64_t, std::uint32_t>, Index> sorted;
    for (Index stream = 0; stream < part.streams.keys().size(); ++stream) {
      const std::uint64_t key = part.streams.keys()[stream];
      sorted[{part.used_contexts.keys()[first_of(key)], second_of(key)}] = stream;
    }
    std::vector<Index> positions(sorted.size());
    std::optional<std::uint64_t> last_context;
    for (const auto& [key, stream] : sorted) {
      const auto [context, id] = key;
      if (std::exchange(last_context, context) != context) {
        const std::uint32_t ordinal = second_of(context);
        trace_.contexts.push_back({process_, gpu(part, ordinal), first_of(context), ordinal});
      }
      const auto info = part.contexts.find(first_of(context));
      positions[stream] = size_of(trace_.streams);
      trace_.streams.push_back({size_of(trace_.contexts) - 1, id,
                                info != part.contexts.end() && info->second.default_stream == id});
    }
    return positions;
  }

  void add_gpu_work(Part& part, Index first_config, const std::vector<GraphNode>& nodes) {
    const std::vector<Index> streams = add_streams(part);
    for (GpuOp& op : part.ops) {
      op.detail += op.kind == OpKind::kKernel ? first_config : size_of(trace_.transfers);
      op.stream = streams[op.stream];
      if (op.graph_node != kNone) op.graph_node += size_of(trace_.graph_nodes);
    }
    trace_.graph_nodes.insert(trace_.graph_nodes.end(), nodes.begin(), nodes.end());
    for (UnifiedMemoryEvent& event : part.unified_memory) event.process = process_;
    move_to_end(part.ops, trace_.ops);
    move_to_end(part.transfers, trace_.transfers);
    move_to_end(part.unified_memory, trace_.unified_memory);
  }

  void add_host_work(Part& part, std::unordered_map<std::uint32_t, std::uint32_t> children) {
    const std::vector<std::uint32_t>& ids = part.threads.keys();
    std::vector<std::vector<Span>> pauses(ids.size());
    for (const Overhead& overhead : part.overheads) {
      if (overhead.is_profilers()) pauses[overhead.thread].push_back(overhead.span);
    }
    const auto move_events = [first_thread = size_of(trace_.threads)](auto& from, auto& to) {
      for (auto& event : from) event.thread += first_thread;
      move_to_end(from, to);
    };
    move_events(part.calls, trace_.calls);
    move_events(part.overheads, trace_.overheads);
    part.nvtx.name_categories();
    move_events(part.nvtx.ranges, trace_.ranges);
    move_to_end(part.syncs, trace_.syncs);
    for (std::size_t thread = 0; thread < ids.size(); ++thread) {
      trace_.threads.push_back({process_, ids[thread], part.thread_names[ids[thread]],
                                SpanSet(std::move(pauses[thread])), children[ids[thread]]});
    }
  }

  void add_gpu_states(const Part& part, const std::vector<format::GpuStateRecord>& states) {
    for (format::GpuStateRecord state : states) {
      state.time -= trace_.epoch_ns;
      if (state.time <= static_cast<std::uint64_t>(trace_.duration) &&
          part.devices.contains(state.device))
        trace_.gpus[gpu(part, state.device)].states.push_back(state);
    }
  }

  void add_live_samples(const Part& part, const std::vector<format::LiveSampleRecord>& samples) {
    for (format::LiveSampleRecord sample : samples) {
      sample.start -= trace_.epoch_ns;
      sample.end -= trace_.epoch_ns;
      if (sample.start >= sample.end || sample.end > static_cast<std::uint64_t>(trace_.duration) ||
          !part.devices.contains(sample.device)) {
        continue;
      }
      Gpu& own = trace_.gpus[gpu(part, sample.device)];
      ((sample.flags & sample.kFine) != 0 ? own.bursts : own.use).push_back(sample);
    }
  }

  static void drop_overlapping(std::vector<format::LiveSampleRecord>& samples) {
    std::ranges::stable_sort(samples, {}, &format::LiveSampleRecord::start);
    std::size_t kept = 0;
    for (const format::LiveSampleRecord& sample : samples) {
      if (kept == 0 || sample.start >= samples[kept - 1].end) samples[kept++] = sample;
    }
    samples.resize(kept);
  }

  // Until finish(), Gpu::memory holds changes, not levels.
  void add_memory_changes(Part& part) {
    std::ranges::stable_sort(part.allocations, {}, &format::AllocationRecord::time);
    std::multimap<std::uint64_t, std::pair<Index, std::int64_t>> held;  // GPU and bytes, by address
    for (const format::AllocationRecord& record : part.allocations) {
      const auto time = static_cast<Time>(record.time);
      // The pieces of memory that graphs take all have the address 0, so they go by GPU and size.
      const bool is_of_graph = record.address == 0;
      const std::uint64_t key = is_of_graph ? ~(record.bytes + record.device) : record.address;
      // An address handed out again was released, whether or not that was recorded.
      if (const auto old = is_of_graph && record.is_release == 0 ? decltype(held)::node_type()
                                                                 : held.extract(key)) {
        trace_.gpus[old.mapped().first].memory.push_back({time, -old.mapped().second});
      }
      if (!is_device_allocation(record)) continue;
      const Index on_gpu = gpu(part, record.device);
      const auto bytes = static_cast<std::int64_t>(record.bytes);
      held.emplace(key, std::pair(on_gpu, bytes));
      trace_.gpus[on_gpu].memory.push_back({time, bytes});
    }
    for (const auto& [address, block] : held) {
      trace_.gpus[block.first].memory.push_back({part.life.end, -block.second});
    }
  }

  Trace& trace_;
  SourceStore& sources_;
  TextTable texts_;
  Numbering<std::string> gpus_;  // by UUID
  ShapeNumbering shapes_;
  Index process_ = 0;
  std::map<std::uint32_t, Index> gpus_by_ordinal_;  // for the current process
};

}  // namespace

void merge_processes(std::vector<Part>& parts, Trace& trace, SourceStore& sources,
                     const std::function<void()>& between_steps) {
  Merger merger(trace, parts, sources);
  std::map<format::PartId, std::vector<Part*>> by_process;
  for (Part& part : parts) by_process[part.id] = {&part};
  for (Part& part : parts) {
    if (part.host && !part.is_process()) by_process[part.host->process].push_back(&part);
  }
  for (Part& part : parts) {
    take_disassemblies(part, trace);
    if (part.run) take_run_skips(part, trace);
    if (part.is_process()) merger.merge(by_process[part.id]);
    between_steps();
  }
  merger.finish();
}

}  // namespace gprof::analyzer
