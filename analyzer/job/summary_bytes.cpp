#include "analyzer/job/summary_bytes.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "analyzer/rules/rules.h"

namespace gprof::analyzer {
namespace {

// Lists all members of a struct. If one is added to it, this fails to compile until it is listed.
#define GPROF_MEMBERS(Type, ...)                    \
  template <class Archive>                          \
  void transfer_members(Archive& io, Type& whole) { \
    auto& [__VA_ARGS__] = whole;                    \
    io(__VA_ARGS__);                                \
  }

template <class Type, class... Members>
constexpr bool kHasMoreMembers = requires(Members... members) {
  Type{members..., {}};
};

template <class Type, class Archive, class... Members>
void transfer_derived(Archive& io, Members&... members) {
  static_assert(!kHasMoreMembers<Type, Members...>, "list the new member");
  io(members...);
}

// The same for a struct with a base, which C++ can't take apart. Its members are `it.NAME`.
#define GPROF_DERIVED_MEMBERS(Type, Base, ...)                       \
  template <class Archive>                                           \
  void transfer_members(Archive& io, Type& it) {                     \
    transfer_derived<Type>(io, static_cast<Base&>(it), __VA_ARGS__); \
  }

// Only structs that hold strings, containers or pointers are listed. Others are copied as they are.
GPROF_MEMBERS(format::RunInfo, tool_version, command, folder, host, mode, rank, ranks, start,
              program_stamp, choices, node, daemon)
GPROF_MEMBERS(format::ProcessInfo, pid, parent_pid, host, name, rank, start, untimed, watched)
GPROF_MEMBERS(format::DeviceInfo, ordinal, uuid, name, driver_version, cupti_version, compute_major,
              compute_minor, sm_count, warp_size, max_threads_per_block, max_threads_per_sm,
              max_blocks_per_sm, registers_per_sm, registers_per_block, shared_bytes_per_sm,
              shared_bytes_per_block, shared_bytes_per_block_opt_in,
              reserved_shared_bytes_per_block, l2_bytes, clock_khz, memory_clock_khz,
              memory_bus_bits, memory_bytes, pcie_generation, pcie_lanes, integrated, under_mps)
GPROF_MEMBERS(format::Replay, memory, traced_ns, own_ns)
GPROF_MEMBERS(format::Disassembly, module_id, function, offsets, instructions)
GPROF_MEMBERS(format::Skip, key, what, code, reason)
GPROF_MEMBERS(format::Notice, code, message)
GPROF_MEMBERS(format::WindowCost, name, file, line, launches, gpu_ns, idle_ns)
GPROF_MEMBERS(format::WindowSummary, process, number, start, asked, rank, length_ns, recorded_ns,
              busy_ns, launches, kernel_ns, steps, step_ns, step_launches, steps_ns, steps_busy_ns,
              kernels, lines, sm_clock_mhz, power_mw, memory_bytes, correlation)
GPROF_MEMBERS(format::Damage, files, cut_short, skipped_bytes, missing_chunks, malformed_chunks,
              first_malformation)

GPROF_MEMBERS(Launcher, info, end)
GPROF_MEMBERS(Process, info, label, life, finished, has_device, captured, skips, polled, has_stacks,
              has_samples, all_blocks_at, is_watched)
GPROF_MEMBERS(Gpu, info, host, label, memory, states, use, bursts)
GPROF_MEMBERS(Thread, process, id, name, pauses, child)
GPROF_MEMBERS(Kernel, mangled_name, name, label, origin, binary, operation)
GPROF_MEMBERS(MeasuredLaunch, config, start, duration, method, replay)
GPROF_MEMBERS(CounterSample, launch, counters, metrics)
GPROF_MEMBERS(SourceSample, launch, instructions, launches, module_id, counted_blocks, accesses,
              blocks, calls)
GPROF_MEMBERS(StallSample, launch, stalls, damaged, module_id, dropped_samples)
GPROF_MEMBERS(Fault, error, suspects)
GPROF_MEMBERS(Source, path, text, problem, excerpt_of, is_stored)
GPROF_MEMBERS(Coverage, source, placement, whole_run, kernels, copies, single_launches, overlap,
              calls, call_results, waiting, measurements, devices, local_memory, shared_split, nvtx,
              symbols)
GPROF_MEMBERS(CallTotal, name, count, total, min, max, text)
GPROF_MEMBERS(MetricRange, config, launches, name, description, unit, min, max, mean)
GPROF_MEMBERS(LogTable, columns, cells, device_ordinal, context, timestamp_factor, memset_methods)
GPROF_MEMBERS(Stated, command, time_zero, warnings, losses, rows, configs, ops_in_file_order,
              calls_in_file_order, call_totals, range_totals, unified_memory_totals, metrics, log)
GPROF_MEMBERS(Trace, path, epoch_ns, duration, chosen, launchers, joined_launchers, processes, gpus,
              contexts, streams, threads, texts, kernels, shapes, configs, counter_samples,
              source_samples, stall_samples, disassemblies, skips, run_skips, replay_time, faults,
              sources, ops, waits, transfers, graph_nodes, calls, syncs, ranges, unified_memory,
              overheads, frames, stacks, collective_calls, samples, held_blocks, refused_blocks,
              windows, whole_windows, notices, losses, invalid_times, unmatched_range_ends,
              coverage, stated)
GPROF_MEMBERS(Losses, damage, records, other_files)
GPROF_MEMBERS(Group, trace, losses)

GPROF_MEMBERS(HostPlace, file, line, function)
GPROF_DERIVED_MEMBERS(RunTimes, TimeSplit, it.has_idle_times, it.wall, it.loading, it.gpus,
                      it.used_gpus, it.by_kernel, it.concurrent)
GPROF_MEMBERS(IdleGap, span, idle, cause, explained, gpu, range, call_name, next, next_kind,
              next_kernel, host, worker, is_before_host)
GPROF_MEMBERS(IdleTotal, cause, gaps, idle, range, host, is_before_host, steady)
GPROF_MEMBERS(IdleGaps, large, by_gpu, by_cause)
template <class Archive>
void transfer_members(Archive& io, Distribution& it) {
  it.transfer(io);
}
GPROF_MEMBERS(Spread, recorded, work)
GPROF_MEMBERS(LaunchClass, config, start, is_measured, set_apart, launches, graph_launches,
              instrumented, waiting, spread, estimates, stated)
GPROF_MEMBERS(LaunchTotals, classes, configs, first_launches, live)
GPROF_DERIVED_MEMBERS(Total, Tally, it.name, it.amount, it.timed_amount, it.estimated,
                      it.amount_is_bytes, it.amount_known, it.failed)
GPROF_MEMBERS(Activity, copies, memsets, api_calls, syncs, unified_memory, overheads, ranges,
              outside_ranges, unclosed_ranges, lists_copies)
GPROF_DERIVED_MEMBERS(Loop, StepFigures, it.gpu, it.process, it.steps, it.steady, it.kernel)
GPROF_MEMBERS(SlowStep, gpu, process, number, span, own, excess, more_busy, kernel, cause, host)
GPROF_DERIVED_MEMBERS(Steps, StepFigures, it.loops, it.phases, it.slow, it.is_most_of_run,
                      it.autotuning, it.apart_ops)
GPROF_MEMBERS(HostLine, place, all, steady, operation, idle_cause)
GPROF_MEMBERS(ShapeLine, shape, line, time, operation)
GPROF_MEMBERS(HostLines, lines, shapes, kernel_time, placed_kernel_time)
GPROF_MEMBERS(MemoryLine, place, growth_per_step, at_end, may_be_more, at_refusal)
GPROF_MEMBERS(MemoryRefusal, place, bytes, held, unattributed, cached, process, gpu, went_on)
GPROF_MEMBERS(HeldMemory, lines, refusal)
GPROF_MEMBERS(ProcessUse, events, work, computing, communicating, exposed, waiting, awaited, slices)
GPROF_MEMBERS(Participant, process, gpu, launches, pace)
GPROF_MEMBERS(Finding, severity, location, access, gather, ratio, excess_share, gain_share,
              pad_bytes, title, message, advice, rule, scope, kernel, shape, sample, pattern,
              inlined_at, example, host, related, operation, process, time_at_stake, likely_gain,
              stake_share, may_rise, is_fatal)
GPROF_MEMBERS(Summary, counts, times, idle, launches, activity, steps, host, memory, kinds,
              processes, participants, findings)
GPROF_MEMBERS(GroupSummary, group, summary)

#undef GPROF_MEMBERS
#undef GPROF_DERIVED_MEMBERS

// Both directions in one: writing leaves each value as it is, and reading fills in an empty one.
class SummaryArchive {
 public:
  explicit SummaryArchive(std::string& output) : output_(&output) {}
  explicit SummaryArchive(std::string_view input) : input_(input) {}

  template <class... Values>
  void operator()(Values&... values) {
    (transfer(values), ...);
  }

  static void require_intact(bool is_intact) {
    if (!is_intact) throw format::TraceError("a worker's summary is damaged");
  }
  [[nodiscard]] bool is_at_end() const { return input_.empty(); }

 private:
  void transfer_bytes(void* place, std::size_t count) {
    if (count == 0) return;
    if (output_ != nullptr) {
      output_->append(static_cast<const char*>(place), count);
      return;
    }
    require_intact(count <= input_.size());
    std::memcpy(place, input_.data(), count);
    input_.remove_prefix(count);
  }

  std::size_t transfer_size(std::size_t size) {
    transfer(size);
    require_intact(output_ != nullptr || size <= input_.size());
    return size;
  }

  template <class T>
  void transfer(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      transfer_bytes(&value, sizeof value);
    } else {
      transfer_members(*this, value);
    }
  }

  void transfer(std::string& text) {
    text.resize(transfer_size(text.size()));
    transfer_bytes(text.data(), text.size());
  }

  template <class T>
  void transfer(std::vector<T>& items) {
    items.resize(transfer_size(items.size()));
    for (T& item : items) transfer(item);
  }

  template <class T>
  void transfer(std::optional<T>& value) {
    bool is_known = value.has_value();
    transfer(is_known);
    if (is_known) transfer(value ? *value : value.emplace());
  }

  template <class First, class Second>
  void transfer(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }

  template <class Key, class Mapped>
  void transfer(std::map<Key, Mapped>& map) {
    std::vector<std::pair<Key, Mapped>> entries(map.begin(), map.end());
    transfer(entries);
    map = {entries.begin(), entries.end()};
  }

  void transfer(std::filesystem::path& path) {
    std::string name = path;
    transfer(name);
    path = name;
  }

  void transfer(SpanSet& set) {
    std::vector<Span> spans = set.spans();
    transfer(spans);
    set = SpanSet(std::move(spans));
  }

  // The only view is a finding's rule.
  void transfer(std::string_view& rule) {
    std::string id(rule);
    transfer(id);
    const auto found = std::ranges::find(rules(), id, &Rule::id);
    require_intact(found != rules().end());
    rule = found->id;
  }

  // Only a finding about a kernel has one, and those are made later.
  static void transfer(std::optional<Pattern>& pattern) {
    if (pattern) throw std::logic_error("a finding about the run has a pattern of addresses");
  }

  std::string* output_ = nullptr;
  std::string_view input_;
};

}  // namespace

std::string to_bytes(GroupSummary summary) {
  std::string bytes;
  SummaryArchive writer(bytes);
  writer(summary);
  return bytes;
}

GroupSummary summary_from_bytes(std::string_view bytes) {
  GroupSummary summary;
  SummaryArchive reader(bytes);
  reader(summary);
  SummaryArchive::require_intact(reader.is_at_end());
  return summary;
}

}  // namespace gprof::analyzer
