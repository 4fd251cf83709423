#include "analyzer/stats/ranks/collective_launches.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

#include "analyzer/model/nccl_kernels.h"
#include "analyzer/stats/run_times.h"
#include "analyzer/stats/sweep.h"

namespace gprof::analyzer {
namespace {

// The nodes of a graph share a call, so its operations can't be told apart.
CollectiveLaunch described(const Trace& trace, const GpuOp& op, format::CollectiveKind by_name) {
  CollectiveLaunch launch{.span = op.span, .kind = by_name, .stream = op.stream};
  if (op.call == kNone || op.graph_node != kNone) return launch;
  const auto call =
      std::ranges::lower_bound(trace.collective_calls, op.call, {}, &CollectiveCall::call);
  if (call == trace.collective_calls.end() || call->call != op.call) return launch;
  launch.communicator = call->communicator;
  launch.bytes = call->bytes;
  launch.bytes_of_one_rank = call->bytes_of_one_rank;
  launch.sequence = call->sequence;
  launch.ranks = call->ranks;
  if (call->kind != format::CollectiveKind::kUnknown) launch.kind = call->kind;
  return launch;
}

// A send that takes longer than this has waited for its other end.
Time longest_prompt(std::vector<Time> sends) {
  constexpr Time kJitter = 50'000;
  const auto quick = sends.begin() + std::ssize(sends) / 10;
  std::ranges::nth_element(sends, quick);
  return 2 * *quick + kJitter;
}

Pace pace_of(const std::vector<CollectiveLaunch>& launches, const SpanSet& computing,
             const SpanSet& observed) {
  constexpr std::size_t kLongestTurns = 3;  // as the first forward pass, backward pass and update
  std::vector<Time> sends;
  for (const CollectiveLaunch& launch : launches) {
    if (launch.kind == format::CollectiveKind::kSendReceive)
      sends.push_back(launch.span.duration());
  }
  Pace pace{.sends = sends.size()};
  if (sends.empty()) return pace;
  const Time prompt = longest_prompt(std::move(sends));
  std::vector<Time> turns(kLongestTurns);
  Time reached = launches.front().span.end;
  for (const CollectiveLaunch& launch : launches) {
    if (launch.span.end <= reached) continue;
    const Span between{reached, std::max(reached, launch.span.start)};
    const Time idle = std::max<Time>(0, observed.overlap(between) - computing.overlap(between));
    pace.idle += idle;
    if (launch.span.duration() <= prompt) pace.pressing_idle += idle;
    pace.turns += turns.emplace_back(idle + computing.overlap({reached, launch.span.end}));
    reached = launch.span.end;
  }
  const auto others = turns.begin() + kLongestTurns;
  std::ranges::partial_sort(turns, others, std::greater());
  pace.longest_turns = std::accumulate(turns.begin(), others, Time{0});
  return pace;
}

}  // namespace

std::vector<Participant> collective_launches(const Trace& trace) {
  const auto kinds = nccl_configs(trace);
  if (trace.coverage.placement != Placement::kRecorded || !trace.coverage.overlap ||
      std::ranges::none_of(kinds, [](const auto& kind) { return kind.has_value(); })) {
    return {};
  }
  std::map<std::pair<Index, Index>, std::vector<CollectiveLaunch>> by_owner;  // process and GPU
  std::vector<std::vector<Span>> computing(trace.gpus.size());
  for (const GpuOp& op : trace.ops) {
    if (!is_timed(op)) continue;
    const Context& context = trace.context_of(op);
    if (op.kind == OpKind::kKernel && kinds[op.detail]) {
      by_owner[{context.process, context.gpu}].push_back(described(trace, op, *kinds[op.detail]));
    } else {
      computing[context.gpu].push_back(op.span);
    }
  }

  std::vector<SpanSet> hidden;
  hidden.reserve(computing.size());
  for (std::vector<Span>& spans : computing) hidden.emplace_back(std::move(spans));
  const SpanSet observed = observed_time(trace);
  std::vector<Participant> participants;
  for (auto& [owner, launches] : by_owner) {
    SpanCursor cursor(hidden[owner.second]);
    Frontier frontier;
    for (CollectiveLaunch& launch : launches) {
      const Span fresh = frontier.advance(launch.span);
      launch.exposed = fresh.duration() - cursor.overlap(fresh);
    }
    const Pace pace = pace_of(launches, hidden[owner.second], observed);
    participants.push_back({owner.first, owner.second, std::move(launches), pace});
  }
  return participants;
}

}  // namespace gprof::analyzer
