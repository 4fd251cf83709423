#include "analyzer/load/job_events.h"

#include <algorithm>
#include <memory>

#include "analyzer/load/parts/early_starts.h"
#include "analyzer/load/parts/event_order.h"
#include "analyzer/model/stretch.h"

namespace gprof::analyzer {
namespace {

class EventCopier {
 public:
  EventCopier(const Trace& group, const Renumbering& places, Time shift,
              const std::vector<bool>& wanted, Trace& job, TextTable& texts)
      : group_(group),
        places_(places),
        shift_(shift),
        wanted_(wanted),
        job_(job),
        texts_(texts),
        first_frame_(size_of(job.frames)),
        known_texts_(group.texts.size(), kNone),
        call_shifts_(group.processes.size()) {}

  void copy() {
    copy_frames();
    copy_calls();
    copy_gpu_work();
    copy_host_events();
    copy_blocks(group_.held_blocks, job_.held_blocks);
    copy_blocks(group_.refused_blocks, job_.refused_blocks);
    for (Index gpu = 0; gpu < group_.gpus.size(); ++gpu) {
      if (auto& states = job_.gpus[places_.gpus[gpu]].states; states.empty()) {
        states = group_.gpus[gpu].states;
        for (format::GpuStateRecord& state : states) state.time += shift_;
      }
      for (const auto list : {&Gpu::use, &Gpu::bursts}) {
        auto& samples = job_.gpus[places_.gpus[gpu]].*list;
        if (!samples.empty()) continue;
        samples = group_.gpus[gpu].*list;
        for (format::LiveSampleRecord& sample : samples) {
          sample.start += shift_;
          sample.end += shift_;
        }
      }
      std::vector<MemoryLevel>& levels = job_.gpus[places_.gpus[gpu]].memory;
      if (!levels.empty()) continue;
      for (const MemoryLevel& level : group_.gpus[gpu].memory)
        levels.push_back({level.time + shift_, level.bytes});
    }
  }

 private:
  [[nodiscard]] bool wants(Index process) const { return wanted_[places_.first_process + process]; }
  [[nodiscard]] Index process_of(Index thread) const { return group_.threads[thread].process; }

  Index text(Index own) {
    if (known_texts_[own] == kNone) known_texts_[own] = texts_[group_.texts[own]];
    return known_texts_[own];
  }

  // A process's calls lie together, so they all move by as much.
  [[nodiscard]] Index call(Index own) const {
    return own == kNone ? kNone : own + call_shifts_[process_of(group_.calls[own].thread)];
  }

  template <class Event>
  Event& append(std::vector<Event>& table, const Event& event) {
    Event& copy = table.emplace_back(event);
    if constexpr (requires { copy.span; }) copy.span = copy.span.shifted(shift_);
    if constexpr (requires { copy.time; }) shift_time(copy.time, shift_);
    if constexpr (requires { copy.frame; }) copy.frame = frame(copy.frame);
    if constexpr (requires { copy.thread; }) copy.thread += places_.first_thread;
    if constexpr (requires { copy.call; }) copy.call = call(copy.call);
    return copy;
  }

  [[nodiscard]] Index frame(Index own) const { return own == kNone ? kNone : first_frame_ + own; }

  void copy_frames() {
    for (Frame copy : group_.frames) {
      copy.caller = frame(copy.caller);
      copy.function = text(copy.function);
      copy.file = text(copy.file);
      job_.frames.push_back(copy);
    }
  }

  void copy_calls() {
    if (!group_.stacks.empty()) job_.stacks.resize(job_.calls.size(), kNone);
    for (Index position = 0; position < group_.calls.size(); ++position) {
      const ApiCall& own = group_.calls[position];
      if (!wants(process_of(own.thread))) continue;
      call_shifts_[process_of(own.thread)] = size_of(job_.calls) - position;
      append(job_.calls, own).name = text(own.name);
      if (!group_.stacks.empty()) job_.stacks.push_back(frame(group_.stacks[position]));
    }
    for (const CollectiveCall& own : group_.collective_calls) {
      if (wants(process_of(group_.calls[own.call].thread)))
        job_.collective_calls.emplace_back(own).call = call(own.call);
    }
  }

  void copy_gpu_work() {
    const Index first_node = size_of(job_.graph_nodes);
    for (const GraphNode& own : group_.graph_nodes) append(job_.graph_nodes, own);
    for (const GpuOp& own : group_.ops) {
      if (!wants(group_.context_of(own).process)) continue;
      GpuOp& op = append(job_.ops, own);
      op.stream += places_.first_stream;
      if (op.graph_node != kNone) op.graph_node += first_node;
      if (op.kind == OpKind::kKernel) {
        op.detail += places_.first_config;
      } else {
        op.detail = size_of(job_.transfers);
        job_.transfers.push_back(group_.transfers[own.detail]);
      }
    }
    for (const UnifiedMemoryEvent& own : group_.unified_memory) {
      if (wants(own.process)) append(job_.unified_memory, own).process += places_.first_process;
    }
  }

  template <class Block>
  void copy_blocks(const std::vector<Block>& from, std::vector<Block>& to) {
    for (const Block& own : from) {
      if (!wants(own.process)) continue;
      Block& block = append(to, own);
      block.process += places_.first_process;
      block.gpu = places_.gpus[own.gpu];
    }
  }

  void copy_host_events() {
    for (const HostSample& own : group_.samples) {
      if (wants(process_of(own.thread))) append(job_.samples, own);
    }
    for (const Sync& own : group_.syncs) {
      if (own.call == kNone || wants(process_of(group_.calls[own.call].thread)))
        append(job_.syncs, own);
    }
    for (const Overhead& own : group_.overheads) {
      if (wants(process_of(own.thread)))
        append(job_.overheads, own).kernel_name = text(own.kernel_name);
    }
    for (const Range& own : group_.ranges) {
      if (!wants(process_of(own.thread))) continue;
      Range& range = append(job_.ranges, own);
      for (Index* name : {&range.text, &range.domain, &range.category_name}) *name = text(*name);
    }
    for (Index thread = 0; thread < group_.threads.size(); ++thread) {
      if (wants(process_of(thread)))
        job_.threads[places_.first_thread + thread].pauses =
            group_.threads[thread].pauses.shifted(shift_);
    }
  }

  const Trace& group_;
  const Renumbering& places_;
  Time shift_;
  const std::vector<bool>& wanted_;
  Trace& job_;
  TextTable& texts_;
  const Index first_frame_;
  std::vector<Index> known_texts_;
  std::vector<Index> call_shifts_;  // by process; they wrap
};

}  // namespace

void drop_events(Trace& trace) {
  const auto drop = [](auto&... tables) { (std::decay_t<decltype(tables)>().swap(tables), ...); };
  drop(trace.ops, trace.waits, trace.transfers, trace.graph_nodes, trace.calls, trace.syncs,
       trace.ranges, trace.unified_memory, trace.overheads, trace.frames, trace.stacks,
       trace.collective_calls, trace.samples, trace.held_blocks, trace.refused_blocks,
       trace.stated.rows, trace.stated.ops_in_file_order, trace.stated.calls_in_file_order);
  for (Gpu& gpu : trace.gpus) drop(gpu.memory, gpu.states, gpu.use, gpu.bursts);
  for (Thread& thread : trace.threads) thread.pauses = {};
}

void keep_chosen(const JobLayout& layout, std::size_t group, Trace& trace) {
  if (!layout.chosen || trace.processes.empty()) return;
  const Time shift = layout.shifts[layout.groups.at(group).first_process];
  keep_stretch(trace, {layout.chosen->start - shift, layout.chosen->end - shift});
}

void visit_groups(const Recording& recording, const JobLayout& layout,
                  const std::vector<bool>& wanted, const GroupVisitor& visit,
                  const ReadProgress& progress) {
  std::vector<std::size_t> groups;
  for (std::size_t group = 0; group < layout.groups.size(); ++group) {
    const auto first = wanted.begin() + layout.groups[group].first_process;
    if (std::count(first, first + layout.groups[group].processes, true) > 0)
      groups.push_back(group);
  }
  recording.for_each(
      groups,
      [&](std::size_t group, Group loaded) {
        keep_chosen(layout, group, loaded.trace);
        return [&, group, own = std::make_shared<Trace>(std::move(loaded.trace))] {
          const Renumbering& places = layout.groups[group];
          places.require_fit(*own, recording.path());
          visit(*own, places, layout.shifts[places.first_process]);
        };
      },
      progress);
}

void load_events(const Recording& recording, const JobLayout& layout,
                 const std::vector<bool>& wanted, Trace& job, const ReadProgress& progress) {
  TextTable texts(job.texts);
  visit_groups(
      recording, layout, wanted,
      [&](const Trace& group, const Renumbering& places, Time shift) {
        EventCopier(group, places, shift, wanted, job, texts).copy();
      },
      progress);
  sort_events(job);
  find_early_starts(job);
}

}  // namespace gprof::analyzer
