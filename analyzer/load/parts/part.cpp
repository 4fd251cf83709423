#include "analyzer/load/parts/part.h"

#include <algorithm>
#include <array>

#include "analyzer/load/parts/watched.h"
#include "analyzer/text/units.h"
#include "collector/format/redaction.h"

namespace gprof::analyzer {
namespace {

// Clocks disagree, but not by this much.
constexpr std::uint64_t kClockSlack = 3'600'000'000'000;
constexpr std::uint64_t kLongestRun = kClockSlack * 24 * 365;

Span raw_span(std::uint64_t start, std::uint64_t end) {
  return {static_cast<Time>(start), static_cast<Time>(end)};
}

// With both its ends.
Span plausible_times(const Part& part) {
  // The year 2116, so that any time and any duration can be added.
  constexpr std::uint64_t kLatest = INT64_MAX / 2;
  const std::uint64_t start = part.process ? part.process->start : 0;
  if (start == 0 || start > kLatest) return raw_span(1, kLatest);
  return raw_span(start - std::min(start - 1, kClockSlack), std::min(kLatest, start + kLongestRun));
}

template <class Visit>
void for_each_span(Part& part, Visit visit) {
  const auto visit_all = [&](auto& events) {
    for (auto& event : events) visit(event.span);
  };
  visit_all(part.ops);
  visit_all(part.calls);
  visit_all(part.syncs);
  visit_all(part.unified_memory);
  visit_all(part.overheads);
  visit_all(part.nvtx.ranges);
}

// These names are copied to each GPU, label or finding, so long ones would multiply.
void clip_names(std::initializer_list<std::string*> names) {
  for (std::string* name : names) name->resize(std::min(name->size(), kLongestSystemName));
}

// The last answers of a look-up by id. A chunk's records name the same few ids again and again.
class Memo {
 public:
  template <class LookUp>
  Index of(std::uint64_t id, LookUp look_up) {
    Entry& entry = entries_[(first_of(id) * 31 + second_of(id)) % entries_.size()];
    if (entry.id != id || entry.answer == kNone) entry = {id, look_up()};
    return entry.answer;
  }

 private:
  struct Entry {
    std::uint64_t id = 0;
    Index answer = kNone;
  };
  std::array<Entry, 256> entries_;
};

// For one chunk.
class Gatherer {
 public:
  Gatherer(Part& part, Numbering<std::string>& texts) : part_(part), texts_(texts) {}

  template <class Record>
  void add(const std::vector<Record>& records) {
    for (const Record& record : records) add(record);
  }

  void add(const format::Strings& strings) {
    format::StringId id = strings.first_id;
    for (const std::string& text : strings.texts) {
      if (id != 0) part_.strings[id] = texts_[text];
      ++id;
    }
  }

  void add(const format::LaunchShape& shape) {
    part_.shape_positions[shape.id] = static_cast<Index>(part_.shapes.size());
    part_.shapes.push_back(shape);
  }

  void add(const format::KernelRecord& record) {
    const Index position = shapes_.of(record.shape, [&] { return shape_position(record.shape); });
    const format::LaunchShape& shape = part_.shapes[position];
    GpuOp& op = add_op(record, OpKind::kKernel, shape.context, shape.device);
    op.detail = position;
    if ((record.flags & record.kProvisional) != 0)
      part_.provisional.push_back(part_.ops.size() - 1);
    op.instrumented = (record.flags & format::KernelRecord::kInstrumented) != 0;
  }

  void add(const format::CopyRecord& record) {
    add_transfer(record, OpKind::kCopy,
                 {.source_device = record.source_device,
                  .destination_device = record.destination_device,
                  .kind = record.kind,
                  .source = record.source,
                  .destination = record.destination});
  }

  void add(const format::MemsetRecord& record) {
    add_transfer(record, OpKind::kMemset, {.destination = record.memory});
  }

  void add(const format::ApiRecord& record) {
    part_.calls.push_back(
        {.span = raw_span(record.start, record.end),
         .correlation = record.correlation,
         .name = strings_.of(record.name, [&] { return part_.text(record.name); }),
         .thread = part_.threads[record.thread],
         .result = record.result});
  }

  void add(const format::SyncRecord& record) {
    part_.syncs.push_back({.span = raw_span(record.start, record.end),
                           .call = record.correlation,
                           .kind = record.kind,
                           .stream_id = record.stream});
  }

  void add(const format::UnifiedMemoryRecord& record) {
    part_.unified_memory.push_back({.span = raw_span(record.start, record.end),
                                    .address = record.address,
                                    .amount = record.amount,
                                    .kind = record.kind});
  }

  void add(const format::OverheadRecord& record) {
    part_.overheads.push_back({.span = raw_span(record.start, record.end),
                               .kind = record.kind,
                               .thread = part_.threads[record.thread],
                               .call = record.correlation,
                               .kernel_name = part_.text(record.kernel)});
  }

  void add(const format::MarkerRecord& record) {
    part_.nvtx.add(record.kind, record.range,
                   {.span = raw_span(record.time, record.time),
                    .text = strings_.of(record.text, [&] { return label(record.text); }),
                    .domain = strings_.of(record.domain, [&] { return label(record.domain); }),
                    .thread = part_.threads[record.thread],
                    .colour = record.colour,
                    .category = record.category,
                    .payload = record.payload,
                    .payload_kind = record.payload_kind});
  }

  void add(const format::InstructionRecord& record) {
    part_.instructions[record.measurement].push_back(record);
  }

  void add(const format::AllocationRecord& record) { part_.allocations.push_back(record); }
  void add(const format::FrameRecord& record) { part_.frames.push_back(record); }
  void add(const format::StackRecord& record) { part_.stacks.push_back(record); }
  void add(const format::CollectiveRecord& record) { part_.collectives.push_back(record); }
  void add(const format::RunInfo& info) {
    part_.run = info;
    part_.run->command = format::redact_arguments(info.command);
  }
  void add(const format::RunEnd& end) { part_.run_end = end; }
  void add(const format::ProcessInfo& info) {
    part_.process = info;
    clip_names({&part_.process->host, &part_.process->name});
  }
  void add(const format::ProcessEnd& end) { part_.process_end = end; }
  void add(const format::DeviceInfo& device) {
    format::DeviceInfo& kept = part_.devices[device.ordinal] = device;
    clip_names({&kept.name, &kept.uuid});
  }
  void add(const format::ContextInfo& context) { part_.contexts[context.id] = context; }
  void add(const format::ThreadName& thread) {
    part_.thread_names[thread.thread] = format::redact_label(thread.name);
  }
  void add(const format::CaptureSwitch& change) { part_.switches.push_back(change); }
  void add(const format::CounterMeasurement& one) { part_.counter_measurements.push_back(one); }
  void add(const format::SourceMeasurement& one) { part_.source_measurements.push_back(one); }
  void add(const format::StallRecord& one) { part_.stalls[one.measurement].push_back(one); }
  void add(const format::StallMeasurement& one) { part_.stall_measurements.push_back(one); }
  void add(const format::Disassembly& one) { part_.disassemblies.push_back(one); }
  void add(const format::Skip& skip) { part_.skips.push_back(skip); }
  void add(const format::SourceFile& file) { part_.source_files.push_back(file); }
  void add(const format::Loss& loss) { part_.losses.push_back(loss); }
  void add(const format::Notice& notice) { part_.notices.push_back(notice); }
  void add(const format::TracingCost& cost) { part_.tracing_costs.push_back(cost); }
  void add(const format::KernelFault& fault) {
    part_.faults.push_back(fault);
    clip_names({&part_.faults.back().error});
  }
  void add(const format::ReplayTime& time) {
    if (!part_.replay_time) part_.replay_time = 0;
    add_capped(*part_.replay_time, time.nanoseconds);
  }
  void add(const format::ReplayInfo& /*info*/) {}
  void add(const format::HostInfo& info) { part_.host = info; }
  void add(const format::SymbolRecord& record) { part_.symbols.push_back(record); }
  void add(const format::NodeStackRecord& record) { part_.node_stacks.push_back(record); }
  void add(const format::OriginRecord& record) { part_.origins.push_back(record); }
  void add(const format::SampleRecord& record) { part_.samples.push_back(record); }
  void add(const format::PoolRecord& record) { part_.pool_events.push_back(record); }
  void add(const format::WindowInfo& window) {
    part_.windows.push_back(window);
    part_.nvtx.leave_open();
  }
  void add(const format::GpuAtRest& rest) { part_.rests.push_back(rest); }
  void add(const format::WindowSummary& /*summary*/) {}
  void add(const format::GpuStateRecord& record) { part_.gpu_states.push_back(record); }
  void add(const format::LiveSampleRecord& record) { part_.live_samples.push_back(record); }
  void add(const format::PackIndex& /*index*/) {}
  void add(const format::WarpAccessRecord& one) { part_.accesses[one.measurement].push_back(one); }
  void add(const format::BlockRecord& one) { part_.blocks[one.measurement].push_back(one); }

 private:
  Index label(format::StringId id) {
    const auto [entry, is_new] = part_.labels.try_emplace(id, part_.text(id));
    if (is_new) {
      const std::string& text = texts_.keys()[entry->second];
      if (const std::string shown = format::redact_label(text); shown != text)
        entry->second = texts_[shown];
    }
    return entry->second;
  }

  Index shape_position(std::uint32_t id) {
    const auto known = part_.shape_positions.find(id);
    if (known != part_.shape_positions.end()) return known->second;
    if (part_.lost_shape == kNone) {
      part_.lost_shape = static_cast<Index>(part_.shapes.size());
      part_.shapes.push_back({.device = kLostId, .context = kLostId});
    }
    return part_.lost_shape;
  }

  template <class Record>
  GpuOp& add_op(const Record& record, OpKind kind, std::uint32_t context, std::uint32_t device) {
    GpuOp& op = part_.ops.emplace_back();
    op.span = raw_span(record.start, record.end);
    op.call = record.correlation;
    if (record.graph != 0 || record.graph_node != 0) {
      op.graph_node = part_.graph_nodes[pair_key(record.graph, record.graph_node)];
    }
    const std::uint64_t stream =
        pair_key(part_.used_contexts[pair_key(context, device)], record.stream);
    op.stream = streams_.of(stream, [&] { return part_.streams[stream]; });
    op.kind = kind;
    op.estimated = (record.flags & Record::kEstimated) != 0;
    return op;
  }

  template <class Record>
  void add_transfer(const Record& record, OpKind kind, Transfer transfer) {
    transfer.has_bytes = record.bytes != kUnknownBytes;
    transfer.bytes = transfer.has_bytes ? record.bytes : 0;
    transfer.async = (record.flags & Record::kAsync) != 0;
    add_op(record, kind, record.context, record.device).detail =
        static_cast<Index>(part_.transfers.size());
    part_.transfers.push_back(transfer);
  }

  Part& part_;
  Numbering<std::string>& texts_;
  Memo shapes_;
  Memo strings_;
  Memo streams_;
};

}  // namespace

bool is_device_allocation(const format::AllocationRecord& record) {
  using enum format::MemoryKind;
  return record.is_release == 0 && record.bytes <= kLargestAllocation &&
         (record.memory == kDevice || record.memory == kArray || record.memory == kDeviceStatic);
}

void Part::add(const format::Payload& payload, Numbering<std::string>& texts) {
  Gatherer gatherer(*this, texts);
  std::visit([&](const auto& content) { gatherer.add(content); }, payload);
}

bool Part::plausible(std::uint64_t time) const {
  const Span times = plausible_times(*this);
  return time >= static_cast<std::uint64_t>(times.start) &&
         time <= static_cast<std::uint64_t>(times.end);
}

void Part::drop_replaced_records() {
  if (provisional.empty()) return;
  const auto launch_of = [](const GpuOp& op) { return pair_key(op.call, op.graph_node); };
  std::unordered_map<std::uint64_t, std::size_t> kept;  // positions, by launch
  std::vector<bool> is_provisional(ops.size());
  for (const std::size_t position : provisional) {
    kept[launch_of(ops[position])] = position;
    is_provisional[position] = true;
  }
  for (std::size_t position = 0; position < ops.size(); ++position) {
    if (!is_provisional[position] && ops[position].kind == OpKind::kKernel)
      kept.erase(launch_of(ops[position]));
  }
  for (const auto& [launch, position] : kept) is_provisional[position] = false;
  std::size_t count = 0;
  for (std::size_t position = 0; position < ops.size(); ++position) {
    if (!is_provisional[position]) ops[count++] = ops[position];
  }
  ops.resize(count);
  provisional.clear();
  if (kept.empty()) return;
  losses.push_back({0, counted(kept.size(), "launch", "launches") +
                           " had finished behind work that still ran, and CUPTI had not yet given "
                           "out their times"});
}

void Part::judge_times() {
  drop_replaced_records();
  const auto include = [&](Span span) { life = life.joined(span); };
  const auto include_moment = [&](std::uint64_t time) {
    if (plausible(time)) include(raw_span(time, time));
  };
  if (run) include_moment(run->start);
  if (run_end) include_moment(run_end->end);
  if (process) include_moment(process->start);
  if (process_end) include_moment(process_end->end);

  const Span possible = plausible_times(*this);
  Time first = INT64_MAX;
  Time last = kNoTime;
  for_each_span(*this, [&](Span& span) {
    if (possible.start <= span.start && span.start <= span.end && span.end <= possible.end) {
      first = std::min(first, span.start);
      last = std::max(last, span.end);
    } else {
      span = {};
      ++invalid_times;
    }
  });
  if (last != kNoTime) include({first, last});
  const auto judge_moments = [&](auto& records) {
    invalid_times += std::erase_if(records, [&](const auto& one) { return !plausible(one.time); });
    for (const auto& record : records) include_moment(record.time);
  };
  judge_moments(allocations);
  judge_moments(pool_events);
  std::erase_if(switches, [&](const auto& change) { return !plausible(change.time); });
  for (const format::CaptureSwitch& change : switches) include_moment(change.time);

  if (is_watched()) fit_to_windows(*this);
  for (Range& range : nvtx.ranges) {
    if (range.unclosed && range.span.valid()) range.span.end = life.end;
  }
}

void Part::shift_times(Time origin) {
  const auto shift = [origin](Span& span) {
    if (span.valid()) span = {span.start - origin, span.end - origin};
  };
  for_each_span(*this, shift);
  shift(life);
  for (format::AllocationRecord& record : allocations) record.time -= origin;
  for (format::PoolRecord& record : pool_events) record.time -= origin;
  for (format::CaptureSwitch& change : switches) change.time -= origin;
}

Index Part::text(format::StringId string) const {
  const auto found = strings.find(string);
  return found == strings.end() ? 0 : found->second;
}

}  // namespace gprof::analyzer
