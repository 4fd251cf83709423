#include "analyzer/load/parts/gathering.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "analyzer/load/parts/join_addresses.h"
#include "analyzer/load/parts/merge.h"
#include "analyzer/model/large_tables.h"

namespace gprof::analyzer {
namespace {

using format::count_of;

void size_tables(Part& part, const format::RecordCounts& counts) {
  const std::uint64_t transfers =
      count_of<format::CopyRecord>(counts) + count_of<format::MemsetRecord>(counts);
  make_room(part.ops, count_of<format::KernelRecord>(counts) + transfers);
  make_room(part.transfers, transfers);
  make_room(part.calls, count_of<format::ApiRecord>(counts));
  make_room(part.stacks, count_of<format::StackRecord>(counts));
  make_room(part.syncs, count_of<format::SyncRecord>(counts));
  make_room(part.allocations, count_of<format::AllocationRecord>(counts));
  make_room(part.unified_memory, count_of<format::UnifiedMemoryRecord>(counts));
  make_room(part.nvtx.ranges, count_of<format::MarkerRecord>(counts));
}

// Part ids are random, so this is what makes a report the same on every run.
std::vector<Part> in_display_order(std::map<format::PartId, Part>&& by_id) {
  std::vector<Part*> order;
  order.reserve(by_id.size());
  for (auto& [id, part] : by_id) order.push_back(&part);
  std::ranges::stable_sort(order, {}, [](const Part* part) {
    if (part->run) return std::tuple(part->run->rank, part->run->host, part->run->start, 0U);
    const format::ProcessInfo info = part->process.value_or(format::ProcessInfo{});
    return std::tuple(info.rank, info.host, info.start, info.pid);
  });
  std::vector<Part> parts;
  parts.reserve(order.size());
  for (Part* part : order) parts.push_back(std::move(*part));
  return parts;
}

void set_time_axis(std::vector<Part>& parts, Trace& trace) {
  Time origin = kNoTime;
  for (Part& part : parts) {
    part.judge_times();
    trace.invalid_times += part.invalid_times;
    if (part.life.valid() && (origin == kNoTime || part.life.start < origin)) {
      origin = part.life.start;
    }
  }
  if (origin == kNoTime) return;
  trace.epoch_ns = origin;
  for (Part& part : parts) {
    part.shift_times(origin);
    trace.duration = std::max(trace.duration, part.life.end);
  }
}

void add_run_facts(const std::vector<Part>& parts, Trace& trace) {
  std::set<std::pair<std::string, std::string>> notices;
  for (const Part& part : parts) {
    if (part.run) trace.launchers.push_back({*part.run, part.run_end});
    if (part.replay_time) {
      const auto time = static_cast<Time>(std::min<std::uint64_t>(*part.replay_time, INT64_MAX));
      trace.replay_time = std::max(trace.replay_time.value_or(0), time);
    }
    trace.unmatched_range_ends += part.nvtx.unmatched_ends();
    for (const format::Notice& notice : part.notices) {
      if (notices.emplace(notice.code, notice.message).second) trace.notices.push_back(notice);
    }
  }
}

}  // namespace

void Gathering::expect(format::PartId part, const format::RecordCounts& counts) {
  counts_[part] = counts;
}

void Gathering::add(format::PartId part, const format::Payload& payload) {
  if (const auto* info = std::get_if<format::ReplayInfo>(&payload)) owners_[part] = info->process;
  if (const auto* info = std::get_if<format::WindowInfo>(&payload)) owners_[part] = info->process;
  if (const auto owner = owners_.find(part); owner != owners_.end()) part = owner->second;
  const auto [entry, is_new] = parts_.try_emplace(part);
  if (is_new) size_tables(entry->second, counts_[part]);
  entry->second.id = part;
  entry->second.add(payload, texts_);
}

Trace Gathering::assemble(const Coverage& coverage, const std::function<void(double)>& progress) {
  Trace trace;
  trace.coverage = coverage;
  trace.texts = std::exchange(texts_, {}).keys();
  std::vector<Part> parts = in_display_order(std::move(parts_));
  std::vector<Part> joined = take_joined_parts(parts);
  set_time_axis(parts, trace);
  add_run_facts(parts, trace);
  for (const Part& part : parts) {
    for (const format::Loss& loss : part.losses)
      add_capped(lost_records_[loss.reason], loss.records);
  }

  double merged = 0;
  SourceStore sources(trace);
  sources.add(parts);
  sources.add(joined);
  sources.join_excerpts();
  merge_processes(parts, trace, sources,
                  [&] { progress(++merged / static_cast<double>(parts.size() + 1)); });
  join_addresses(joined, trace, sources);
  return trace;
}

}  // namespace gprof::analyzer
