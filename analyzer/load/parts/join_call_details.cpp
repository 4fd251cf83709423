#include "analyzer/load/parts/join_call_details.h"

#include <algorithm>
#include <map>
#include <span>
#include <unordered_map>
#include <utility>

#include "analyzer/model/large_tables.h"
#include "analyzer/model/nccl_kernels.h"

namespace gprof::analyzer {
namespace {

using Asked = std::span<const format::CollectiveRecord>;

// One kernel that carries all of these. Only what they have in common is known of it.
CollectiveCall carrying(Asked asked, Index call) {
  const format::CollectiveRecord& first = asked.front();
  CollectiveCall all{first.communicator, 0, first.sequence, call, first.ranks, first.kind};
  bool has_bytes = true;
  for (const format::CollectiveRecord& one : asked) {
    if (one.communicator != first.communicator) return {.call = call};
    if (one.kind != first.kind || one.kind > format::CollectiveKind::kSendReceive) all.kind = {};
    const bool is_of_one_rank = (one.flags & one.kBytesOfOneRank) != 0;
    const std::uint64_t copies = is_of_one_rank && one.ranks != 0 ? one.ranks : 1;
    all.bytes_of_one_rank = is_of_one_rank && one.ranks == 0;
    const std::uint64_t bytes = capped_count(1.0 * one.bytes * copies);
    has_bytes = has_bytes && bytes != 0 && one.kind == first.kind;
    add_capped(all.bytes, bytes);
  }
  if (!has_bytes) all.bytes = 0;
  return all;
}

// A group of operations becomes one kernel, or one for each communicator's GPU.
void share_out(Asked asked, const std::vector<Index>& launches, Trace& trace) {
  for (std::size_t at = 0; at < launches.size() && !asked.empty(); ++at) {
    const bool in_step = launches.size() == asked.size();
    CollectiveCall call = carrying(in_step ? asked.subspan(at, 1) : asked, launches[at]);
    if (!in_step && launches.size() > 1) call.bytes = call.sequence = 0;
    trace.collective_calls.push_back(call);
  }
}

// For each of the part's calls, whether it launched one of NCCL's kernels outside a graph.
std::vector<bool> nccl_launches(const Part& part, const Trace& trace) {
  std::vector<bool> is_nccl;
  for (const LaunchConfig& config : std::span(trace.configs).last(part.shapes.size())) {
    is_nccl.push_back(
        collective_in(trace.kernels[trace.shapes[config.shape].kernel].name).has_value());
  }
  std::vector<bool> launches(part.calls.size());
  for (const GpuOp& op : part.ops) {
    if (op.kind == OpKind::kKernel && op.call != kNone && op.graph_node == kNone)
      launches[op.call - trace.calls.size()] = is_nccl[op.detail];
  }
  return launches;
}

// By thread id and start, the ends of NCCL's own ranges, but for those that end a group.
using SingleCalls = std::map<std::pair<std::uint32_t, Time>, Time>;

SingleCalls single_calls(const Part& part, const Trace& trace) {
  SingleCalls calls;
  for (const Range& range : part.nvtx.ranges) {
    if (trace.texts[range.domain] == "NCCL" && !trace.texts[range.text].starts_with("ncclGroup"))
      calls[{part.threads.keys()[range.thread], range.span.start}] = range.span.end;
  }
  return calls;
}

bool is_within_one(const SingleCalls& calls, std::uint32_t thread, Time time) {
  auto call = calls.upper_bound({thread, time});
  return call != calls.begin() && (--call)->first.first == thread && time < call->second;
}

// What was asked for goes with the launches that follow on its thread. If the first is not one of
// NCCL's that ran, it was captured into a graph or needed no kernel.
void join_by_time(Asked records, const Part& part, const std::vector<bool>& is_nccl, Trace& trace) {
  struct Waiting {
    Asked later;
    Asked asked;
    std::vector<Index> launches;
  };
  std::unordered_map<std::uint32_t, Waiting> by_thread;
  for (const format::CollectiveRecord& record : records) {
    Asked& later = by_thread[record.thread].later;
    later = {later.empty() ? &record : later.data(), later.size() + 1};
  }
  std::vector<bool> is_launch;
  for (const std::string& text : trace.texts)
    is_launch.push_back(text.find("Launch") != std::string::npos);
  const SingleCalls singles = single_calls(part, trace);
  const auto end_group = [&](Waiting& thread) {
    share_out(std::exchange(thread.asked, {}), std::exchange(thread.launches, {}), trace);
  };
  for (Index position = 0; position < part.calls.size(); ++position) {
    const ApiCall& call = part.calls[position];
    const auto found = by_thread.find(part.threads.keys()[call.thread]);
    if (found == by_thread.end() || !call.span.valid() || !is_launch[call.name]) {
      continue;
    }
    Waiting& thread = found->second;
    std::size_t due = 0;
    while (due < thread.later.size() && thread.later[due].time <= trace.epoch_ns + call.span.start)
      ++due;
    if (due > 0) {
      end_group(thread);
      thread.asked = thread.later.first(due);
      thread.later = thread.later.subspan(due);
      // Outside a group, the calls before the one that launches needed no kernel.
      if (is_within_one(singles, found->first, call.span.start))
        thread.asked = thread.asked.last(1);
    }
    if (is_nccl[position]) {
      thread.launches.push_back(size_of(trace.calls) + position);
    } else {
      end_group(thread);
    }
  }
  for (auto& [id, thread] : by_thread) end_group(thread);
}

}  // namespace

void join_collectives(Part& part, Trace& trace) {
  std::vector<format::CollectiveRecord>& records = part.collectives;
  if (records.empty()) return;
  std::ranges::stable_sort(records, {}, [](const format::CollectiveRecord& record) {
    return std::tuple(record.correlation, record.thread, record.time);
  });
  const auto with_id = [&](std::uint32_t correlation) {
    return Asked(
        std::ranges::lower_bound(records, correlation, {}, &format::CollectiveRecord::correlation),
        std::ranges::upper_bound(records, correlation, {}, &format::CollectiveRecord::correlation));
  };
  const auto first_new = std::ssize(trace.collective_calls);
  const std::vector<bool> is_nccl = nccl_launches(part, trace);
  for (Index call = 0; call < part.calls.size(); ++call) {
    if (is_nccl[call])
      share_out(with_id(part.calls[call].correlation), {size_of(trace.calls) + call}, trace);
  }
  if (const Asked unlinked = with_id(0); !unlinked.empty())
    join_by_time(unlinked, part, is_nccl, trace);
  std::ranges::stable_sort(trace.collective_calls.begin() + first_new, trace.collective_calls.end(),
                           {}, &CollectiveCall::call);
}

}  // namespace gprof::analyzer
