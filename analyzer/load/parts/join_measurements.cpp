#include "analyzer/load/parts/join_measurements.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "collector/format/further_counters.h"

namespace gprof::analyzer {
namespace {

// How far from a launch measured in place to look for a timed one.
constexpr std::size_t kNeighbourhood = 100'000;

using Key = std::tuple<Index, std::uint32_t, format::Dim3, format::Dim3, std::uint32_t,
                       std::uint32_t, std::uint64_t>;

template <class Record>
void resolve_file(Record& record, const Part& part, SourceStore& sources) {
  const Index path = part.text(record.file);
  record.file = path == 0 || record.line == 0 ? kNone : sources.find(part, path);
}

bool is_possible(const format::WarpAccessRecord& access) {
  constexpr std::uint8_t kWidest = 32;
  return access.active != 0 && std::has_single_bit(access.bytes) && access.bytes <= kWidest &&
         access.kind <= format::AccessKind::kSharedAtomic;
}

bool are_possible(const std::vector<format::BlockRecord>& blocks) {
  return std::ranges::is_sorted(blocks, {}, &format::BlockRecord::offset) &&
         std::ranges::all_of(blocks, [](const format::BlockRecord& block) {
           return block.instructions > 0 && block.executed <= block.thread_executed &&
                  block.thread_executed / kWarpSize <= block.executed;
         });
}

void set_skip(SkipsByMeasure& skips, const format::Skip& skip, Index position) {
  const auto measure = std::ranges::find(kMeasureNames, skip.what) - kMeasureNames.begin();
  if (measure < std::ssize(kMeasureNames)) skips[measure] = position;
}

class Joiner {
 public:
  Joiner(Part& part, Trace& trace, SourceStore& sources)
      : part_(part),
        trace_(trace),
        sources_(sources),
        first_config_(static_cast<Index>(trace.configs.size() - part.shapes.size())) {
    for (Index shape = 0; shape < part.shapes.size(); ++shape) {
      shapes_.emplace(key_of(part.shapes[shape]), shape);
    }
    find_measured_launches();
  }

  void join_counters() {
    std::map<std::tuple<Index, std::uint32_t, std::uint64_t, std::uint64_t>, std::size_t>
        first_passes;
    for (format::CounterMeasurement& measurement : part_.counter_measurements) {
      std::optional<MeasuredLaunch> launch = launch_of(measurement, measurement.method);
      if (!launch) continue;
      const std::tuple replay(launch->config, measurement.correlation, measurement.replay.traced_ns,
                              measurement.replay.own_ns);
      if (measurement.method != format::kMethodFurther) {
        first_passes[replay] = trace_.counter_samples.size();
        trace_.counter_samples.push_back(
            {std::move(*launch), std::move(measurement.counters), std::move(measurement.metrics)});
      } else if (const auto first = first_passes.find(replay); first != first_passes.end()) {
        trace_.counter_samples[first->second].counters.merge(measurement.counters);
      }
    }
  }

  void join_source() {
    for (const format::SourceMeasurement& measurement : part_.source_measurements) {
      std::optional<MeasuredLaunch> launch = launch_of(measurement, measurement.method);
      if (!launch) continue;
      SourceSample sample = take_source_sample(part_, measurement, sources_);
      sample.launch = std::move(*launch);
      trace_.source_samples.push_back(sample);
      if (sample.launches > 1) copy_to_other_nodes(measurement, sample);
    }
  }

  void join_stalls() {
    for (const format::StallMeasurement& measurement : part_.stall_measurements) {
      std::optional<MeasuredLaunch> launch = launch_of(measurement, format::kMethodInPlace);
      if (!launch) continue;
      auto records = std::exchange(part_.stalls[measurement.id], {});
      const bool damaged = records.size() < measurement.stall_records;
      if (damaged) records.clear();
      for (format::StallRecord& record : records) {
        record.function = part_.text(record.function);
        resolve_file(record, part_, sources_);
        record.reason = part_.text(record.reason);
      }
      // A reason's _not_issued twin counts some of the same samples again.
      std::erase_if(records, [&](const format::StallRecord& record) {
        return record.samples == 0 || trace_.texts[record.reason].ends_with("_not_issued");
      });
      trace_.stall_samples.push_back({std::move(*launch), std::move(records), damaged,
                                      measurement.module, measurement.dropped_samples});
    }
  }

  void join_skips() {
    for (const format::Skip& skip : part_.skips) {
      const auto position = static_cast<Index>(trace_.skips.size());
      trace_.skips.push_back(skip);
      if (skip.key.kernel == 0) set_skip(trace_.processes.back().skips, skip, position);
      for_each_config(skip.key, [&](LaunchConfig& each) { set_skip(each.skips, skip, position); });
    }
  }

  void join_tracing_costs() {
    for (const format::TracingCost& cost : part_.tracing_costs) {
      if (cost.nanoseconds > INT64_MAX) continue;
      for_each_config(cost.key, [&](LaunchConfig& each) {
        each.tracing_cost = static_cast<Time>(cost.nanoseconds);
      });
    }
  }

 private:
  template <class Change>
  void for_each_config(const format::LaunchKey& key, const Change& change) {
    if (key.kernel == 0) return;
    for (auto [shape, end] = shapes_.equal_range(key_of(key)); shape != end; ++shape) {
      change(trace_.configs[first_config_ + shape->second]);
    }
  }

  [[nodiscard]] Key key_of(const format::LaunchKey& key) const {
    return {part_.text(key.kernel),   key.device, key.grid,     key.block,
            key.dynamic_shared_bytes, key.code,   key.arguments};
  }

  [[nodiscard]] Key key_of(const format::LaunchShape& shape) const {
    return key_of({shape.name, shape.device, shape.grid, shape.block, shape.dynamic_shared_bytes,
                   shape.code, shape.arguments});
  }

  void find_measured_launches() {
    for (const auto& measurement : part_.counter_measurements) launches_[measurement.correlation];
    for (const auto& measurement : part_.source_measurements) launches_[measurement.correlation];
    for (const auto& measurement : part_.stall_measurements) launches_[measurement.correlation];
    launches_.erase(0);
    if (launches_.empty()) return;
    Index last = 0;  // most are early, so this spares most look-ups
    for (const auto& [correlation, ops] : launches_) last = std::max(last, correlation);
    for (std::size_t op = 0; op < part_.ops.size(); ++op) {
      if (part_.ops[op].kind != OpKind::kKernel || part_.ops[op].call > last) continue;
      const auto measured = launches_.find(part_.ops[op].call);
      if (measured != launches_.end()) measured->second.push_back(op);
    }
  }

  template <class Measurement>
  std::optional<MeasuredLaunch> launch_of(const Measurement& measurement,
                                          const std::string& method) {
    std::optional<MeasuredLaunch> launch =
        find_launch(measurement.key, measurement.correlation, method);
    if (launch) launch->set_replay(measurement.replay);
    return launch;
  }

  std::optional<MeasuredLaunch> find_launch(const format::LaunchKey& wanted,
                                            std::uint32_t correlation, const std::string& method) {
    const Key key = key_of(wanted);
    // The nodes of a graph share one correlation id, so the key must agree too.
    for (const std::size_t position : launches_[correlation]) {
      if (key_of(part_.shapes[part_.ops[position].detail]) != key) continue;
      return launch_at(position, method);
    }
    const auto shape = shapes_.find(key);
    if (shape == shapes_.end()) return std::nullopt;
    return MeasuredLaunch{.config = first_config_ + shape->second, .method = method};
  }

  // A sum over a graph's nodes has the key of the first, but stands for all their shapes.
  void copy_to_other_nodes(const format::SourceMeasurement& measurement, SourceSample sample) {
    std::set<Index> covered = {sample.launch.config};
    const Index kernel = part_.text(measurement.key.kernel);
    for (const std::size_t position : launches_[measurement.correlation]) {
      const GpuOp& op = part_.ops[position];
      if (part_.text(part_.shapes[op.detail].name) != kernel) continue;
      if (!covered.insert(first_config_ + op.detail).second) continue;
      if (!sources_.may_copy(sample)) return;
      sample.launch = launch_at(position, measurement.method);
      trace_.source_samples.push_back(sample);
    }
  }

  [[nodiscard]] MeasuredLaunch launch_at(std::size_t position, const std::string& method) const {
    const GpuOp& op = part_.ops[position];
    return {first_config_ + op.detail, op.span.start, duration_near(position), method};
  }

  // Earlier launches come first: it was their duration that led to the measurement.
  [[nodiscard]] std::optional<Time> duration_near(std::size_t measured) const {
    const std::vector<GpuOp>& ops = part_.ops;
    const auto is_timed_twin = [&](const GpuOp& op) {
      return op.kind == OpKind::kKernel && op.detail == ops[measured].detail &&
             op.has_true_duration() && op.span.valid();
    };
    for (std::size_t back = 0; back <= std::min(measured, kNeighbourhood); ++back) {
      if (is_timed_twin(ops[measured - back])) return ops[measured - back].span.duration();
    }
    for (std::size_t op = measured; op < std::min(ops.size(), measured + kNeighbourhood); ++op) {
      if (is_timed_twin(ops[op])) return ops[op].span.duration();
    }
    return std::nullopt;
  }

  Part& part_;
  Trace& trace_;
  SourceStore& sources_;
  Index first_config_;
  std::multimap<Key, Index> shapes_;
  std::unordered_map<std::uint32_t, std::vector<std::size_t>> launches_;  // by correlation id
};

}  // namespace

SourceSample take_source_sample(Part& part, const format::SourceMeasurement& measurement,
                                SourceStore& sources) {
  SourceSample sample{.instructions = std::exchange(part.instructions[measurement.id], {}),
                      .launches = std::max(measurement.launches, 1U),
                      .module = measurement.module,
                      .counted_blocks = measurement.counted_blocks,
                      .accesses = std::exchange(part.accesses[measurement.id], {}),
                      .blocks = std::exchange(part.blocks[measurement.id], {})};
  if (sample.instructions.size() < measurement.instruction_records) sample.instructions.clear();
  for (format::InstructionRecord& record : sample.instructions) {
    record.function = part.text(record.function);
    resolve_file(record, part, sources);
    if (record.inlined_at > measurement.calls.size()) record.inlined_at = 0;
  }
  for (format::InlinedCall call : measurement.calls) {
    resolve_file(call, part, sources);
    if (call.inlined_at > sample.calls.size()) call.inlined_at = 0;
    sample.calls.push_back(call);
  }
  const Index kernel = part.text(measurement.key.kernel);
  std::ranges::sort(sample.instructions, {}, [kernel](const format::InstructionRecord& record) {
    return std::tuple(record.function != kernel, record.function, record.offset);
  });

  std::erase_if(sample.accesses, std::not_fn(is_possible));
  for (format::WarpAccessRecord& access : sample.accesses)
    access.function = part.text(access.function);
  if (sample.blocks.size() < measurement.block_records || !are_possible(sample.blocks)) {
    sample.blocks.clear();
  }
  for (format::BlockRecord& block : sample.blocks) resolve_file(block, part, sources);
  return sample;
}

void join_measurements(Part& part, Trace& trace, SourceStore& sources) {
  Joiner joiner(part, trace, sources);
  joiner.join_counters();
  joiner.join_source();
  joiner.join_stalls();
  joiner.join_skips();
  joiner.join_tracing_costs();
}

void take_run_skips(const Part& part, Trace& trace) {
  for (const format::Skip& skip : part.skips) {
    set_skip(trace.run_skips, skip, static_cast<Index>(trace.skips.size()));
    trace.skips.push_back(skip);
  }
}

void take_disassemblies(Part& part, Trace& trace) {
  for (format::Disassembly& code : std::exchange(part.disassemblies, {})) {
    const std::pair key(code.module, code.function);
    trace.disassemblies.try_emplace(key, std::move(code));
  }
}

}  // namespace gprof::analyzer
