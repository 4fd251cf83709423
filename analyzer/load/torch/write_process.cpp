#include "analyzer/load/torch/write_process.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "analyzer/load/records/profiler_words.h"
#include "analyzer/load/torch/python_stacks.h"

namespace gprof::analyzer::torch {
namespace {

// The file leaves this out. It is fixed for each compute capability; 0 for an unknown one.
std::uint32_t blocks_per_sm(std::uint32_t major, std::uint32_t minor) {
  if (major == 7) return minor == 5 ? 16 : 32;
  if (major == 8) return minor == 0 ? 32 : minor == 9 ? 24 : 16;
  if (major == 10 && minor == 1) return 24;
  if (major == 9 || major == 10) return 32;
  return major == 11 || major == 12 ? 24 : 0;
}

class ProcessWriter {
 public:
  ProcessWriter(Recording& recording, const Fields& top)
      : kept_(recording), records_(recording.records), top_(top) {
    std::ranges::sort(kept_.spans, {}, [](const HostSpan& span) {
      // Of two that last as long, a stack comes before its operator.
      return std::tuple(span.thread, span.start, ~span.end, ~static_cast<int>(span.kind),
                        span.name);
    });
    std::ranges::stable_sort(kept_.calls, {}, &format::ApiRecord::correlation);
    set_clock();
  }

  void write(bool finished) {
    describe_process();
    write_stacks(kept_);
    write_overheads();
    write_ranges();
    for (format::CollectiveRecord collective : kept_.collectives.join(kept_.calls)) {
      collective.time = time_of_day(collective.time);
      records_.add(collective);
    }
    mark_async(kept_.copies);
    mark_async(kept_.memsets);
    write_all(kept_.calls);
    write_all(kept_.kernels);
    write_all(kept_.copies);
    write_all(kept_.memsets);
    write_all(kept_.syncs);
    write_all(kept_.samples);
    write_reserved_memory();
    for (format::PoolRecord tensor : std::exchange(kept_.tensors, {})) {
      tensor.time = time_of_day(tensor.time);
      records_.add(tensor);
    }
    records_.flush();
    if (finished) records_.describe(format::ProcessEnd{.end = time_of_day(last_)});
  }

 private:
  // The host's times set the start, as a GPU's may be wrong.
  void set_clock() {
    std::uint64_t first_above_zero = UINT64_MAX;
    const auto include = [&](const auto& events) {
      for (const auto& event : events) {
        if (event.end == 0) continue;
        has_zero_ = has_zero_ || event.start == kTimeBias;
        if (event.start > kTimeBias) first_above_zero = std::min(first_above_zero, event.start);
        last_ = std::max(last_, event.start);
      }
    };
    include(kept_.spans);
    include(kept_.calls);
    if (last_ == 0) {
      include(kept_.kernels);
      include(kept_.copies);
      include(kept_.memsets);
    }
    // PyTorch writes 0 for a time that it lacks, but a file that a tool rewrote may start there.
    constexpr std::uint64_t kHour = 3'600'000'000'000;
    first_ = std::min(first_above_zero, last_);
    if (has_zero_ && first_ < kHour) first_ = kTimeBias;

    constexpr std::uint64_t kYear2001 = 1'000'000'000'000'000'000;
    const std::uint64_t base = first_ < kYear2001 ? top_.amount(Field::kBaseTime) : 0;
    if (base != 0 || first_ >= kYear2001) shift_ = base - kTimeBias;
  }

  [[nodiscard]] std::uint64_t time_of_day(std::uint64_t time) const {
    return time == 0 || (time == kTimeBias && first_ > kTimeBias) ? 0 : time + shift_;
  }

  [[nodiscard]] const std::string& name_at(Index name) const { return kept_.names.keys()[name]; }

  void describe_process() {
    format::ProcessInfo process{.host = std::string(top_.text(Field::kHost)),
                                .rank = rank_in(top_).value_or(format::kNoRank),
                                .start = time_of_day(first_)};
    if (!kept_.host_pids.empty()) {
      process.pid = *kept_.host_pids.begin();
      const auto name = kept_.process_names.find(process.pid);
      if (name != kept_.process_names.end()) process.name = name_at(name->second);
    }
    records_.describe(std::move(process));
    for (const auto& [row, name] : kept_.thread_names) {
      if (kept_.host_pids.contains(first_of(row)))
        records_.describe(format::ThreadName{second_of(row), name_at(name)});
    }
  }

  // They have no thread, so each takes that of the last call to begin before it.
  void write_overheads() {
    std::vector<const HostSpan*> overheads;
    for (const HostSpan& span : kept_.spans) {
      if (span.kind == HostSpan::Kind::kOverhead) overheads.push_back(&span);
    }
    if (overheads.empty()) return;
    std::vector<format::ApiRecord> calls = kept_.calls;
    std::ranges::stable_sort(calls, {}, &format::ApiRecord::start);
    for (const HostSpan* span : overheads) {
      auto call = std::ranges::upper_bound(calls, span->start, {}, &format::ApiRecord::start);
      const auto kind = overhead_named(name_at(span->name));
      if (!kind || call == calls.begin() || (--call)->end < span->end) continue;
      if (*kind == format::OverheadKind::kTracing) {
        if (span->end < span->start + kShortestOverheadRange) continue;
        records_.add_range({.time = time_of_day(span->start),
                            .thread = call->thread,
                            .text = records_.intern(name_at(span->name)),
                            .domain = records_.intern(kOverheadDomain)},
                           time_of_day(span->end));
      } else {
        records_.add(format::OverheadRecord{.start = time_of_day(span->start),
                                            .end = time_of_day(span->end),
                                            .correlation = call->correlation,
                                            .kind = *kind,
                                            .thread = call->thread});
      }
    }
  }

  void write_ranges() {
    const format::StringId operators = records_.intern(kOperatorDomain);
    std::vector<format::StringId> texts(kept_.names.keys().size());
    for (const HostSpan& span : std::exchange(kept_.spans, {})) {
      const bool is_operator = span.kind == HostSpan::Kind::kOperator;
      if (!is_operator && span.kind != HostSpan::Kind::kAnnotation) continue;
      if (texts[span.name] == 0) texts[span.name] = records_.intern(name_at(span.name));
      records_.add_range({.time = time_of_day(span.start),
                          .thread = span.thread,
                          .text = texts[span.name],
                          .domain = is_operator ? operators : 0},
                         time_of_day(span.end));
    }
  }

  template <class Transfers>
  void mark_async(Transfers& transfers) {
    for (auto& transfer : transfers) {
      const format::ApiRecord* call = call_with(kept_.calls, transfer.correlation);
      if (call != nullptr && kept_.async_calls.contains(call->name))
        transfer.flags |= Transfers::value_type::kAsync;
    }
  }

  template <class Events>
  void write_all(Events& events) {
    for (auto event : std::exchange(events, {})) {
      event.start = time_of_day(event.start);
      event.end = time_of_day(event.end);
      records_.add(event);
    }
  }

  // A GPU's records share one address, so each replaces the one before.
  void write_reserved_memory() {
    std::ranges::stable_sort(kept_.reserved, {}, &format::AllocationRecord::time);
    std::map<std::uint16_t, std::uint64_t> levels;
    for (format::AllocationRecord level : kept_.reserved) {
      if (std::exchange(levels[level.device], level.bytes) == level.bytes) continue;
      level.time = time_of_day(level.time);
      records_.add(level);
    }
  }

  Recording& kept_;
  ProcessRecords& records_;
  const Fields& top_;
  bool has_zero_ = false;
  std::uint64_t first_ = 0;
  std::uint64_t last_ = 0;
  std::uint64_t shift_ = 0;
};

}  // namespace

format::DeviceInfo read_device(const Fields& device) {
  format::DeviceInfo info{
      .ordinal = device.small(Field::kOrdinal),
      .name = std::string(device.text(Field::kModel).substr(0, kLongestOwnName)),
      .memory_bytes = device.amount(Field::kMemory)};
  // ROCm fills the same keys, and its GPUs follow other rules.
  if (info.name.starts_with("AMD") || device.small(Field::kWarpSize) > 32) return info;
  info.compute_major = device.small(Field::kMajor);
  info.compute_minor = device.small(Field::kMinor);
  info.sm_count = device.small(Field::kSms);
  info.warp_size = device.small(Field::kWarpSize);
  info.max_threads_per_block = device.small(Field::kThreadsPerBlock);
  info.max_threads_per_sm = device.small(Field::kThreadsPerSm);
  info.max_blocks_per_sm = blocks_per_sm(info.compute_major, info.compute_minor);
  info.registers_per_sm = device.small(Field::kRegistersPerSm);
  info.registers_per_block = device.small(Field::kRegistersPerBlock);
  info.shared_bytes_per_sm = device.small(Field::kSharedPerSm);
  info.shared_bytes_per_block = device.small(Field::kSharedPerBlock);
  info.shared_bytes_per_block_opt_in = device.small(Field::kSharedOptIn);
  info.reserved_shared_bytes_per_block = reserved_shared_bytes(info.compute_major);
  return info;
}

std::optional<int> rank_in(const Fields& top) {
  const std::int64_t rank = top.number(Field::kRank).value_or(-1);
  return rank >= 0 && rank < INT32_MAX ? std::optional(static_cast<int>(rank)) : std::nullopt;
}

std::optional<format::RunInfo> job_in(const Fields& top) {
  const std::optional<int> rank = rank_in(top);
  const std::int64_t ranks = top.number(Field::kWorldSize).value_or(0);
  if (!rank || ranks <= std::max(*rank, 1) || ranks > INT32_MAX) return std::nullopt;
  return format::RunInfo{.host = std::string(top.text(Field::kHost).substr(0, kLongestOwnName)),
                         .mode = "torch.profiler",
                         .rank = *rank,
                         .ranks = static_cast<int>(ranks)};
}

bool write_process(Recording& recording, const Fields& top,
                   const std::map<std::uint32_t, format::DeviceInfo>& devices, bool finished) {
  bool all_described = true;
  for (const std::uint32_t ordinal : recording.devices) {
    const auto described = devices.find(ordinal);
    format::DeviceInfo device =
        described != devices.end() ? described->second : format::DeviceInfo{.ordinal = ordinal};
    device.driver_version = top.small(Field::kDriverVersion);
    device.cupti_version = top.small(Field::kCuptiVersion);
    all_described = all_described && device.sm_count != 0 && device.max_threads_per_sm != 0;
    recording.records.describe(std::move(device));
  }
  ProcessWriter(recording, top).write(finished);
  return all_described;
}

}  // namespace gprof::analyzer::torch
