#include "analyzer/queries/window_totals.h"

#include <algorithm>
#include <map>

#include "analyzer/stats/statistics.h"
#include "analyzer/text/kind_names.h"

namespace gprof::analyzer {
namespace {

void finish_kernels(std::vector<KernelTotal>& kernels, std::vector<Durations>& durations) {
  Time all = 0;
  for (const KernelTotal& kernel : kernels) add_capped(all, kernel.timing.work().value_or(0));
  for (Index kernel = 0; kernel < kernels.size(); ++kernel) {
    Timing& timing = kernels[kernel].timing;
    timing.set_spread(durations[kernel].take());
    kernels[kernel].share = share_of(timing.work(), all);
  }
}

void add_kernel(const Trace& trace, Index kernel, const Timing& timing,
                std::vector<Method>& methods) {
  if (timing.launches == 0) return;
  methods.push_back({.name = trace.kernels[kernel].label,
                     .kernel = kernel,
                     .calls = timing.launches,
                     .time = timing.work(),
                     .estimated = timing.estimated_launches > 0});
}

void share_and_sort(std::vector<Method>& methods) {
  Time all = 0;
  for (const Method& method : methods) add_capped(all, method.time.value_or(0));
  for (Method& method : methods) method.share = share_of(method.time, all);
  std::ranges::stable_sort(methods, std::greater(), &Method::time);
}

}  // namespace

std::optional<Index> WindowTotals::top_kernel() const {
  const auto top =
      std::ranges::find_if(methods, [](const Method& method) { return method.kernel != kNone; });
  return top == methods.end() ? std::nullopt : std::optional(top->kernel);
}

WindowTotals window_totals(const Trace& trace, const Analysis& analysis, const LaunchIndex& index,
                           std::optional<Span> window) {
  WindowTotals totals{.kernels = std::vector<KernelTotal>(trace.kernels.size())};
  std::vector<Durations> durations(trace.kernels.size());
  std::map<std::pair<OpKind, format::CopyKind>, Method> transfers;
  const auto [first, last] = ops_around(trace, index, window);
  for (Index row = first; row < last; ++row) {
    const GpuOp& op = trace.ops[row];
    if (!is_during(op.span, window)) continue;
    const std::optional<Time> time = gpu_time(trace, op, analysis.shape_medians);
    if (op.kind != OpKind::kKernel) {
      Method& method = transfers[{op.kind, trace.transfers[op.detail].kind}];
      method.example = row;
      method.calls += trace.count_of(op);
      Tally::add_time(method.time, time);
      continue;
    }
    const Index kernel = trace.kernel_index_of(op);
    Timing& timing = totals.kernels[kernel].timing;
    timing.launches += trace.count_of(op);
    if (op.graph_node != kNone) ++timing.graph_launches;
    Tally::add_time(timing.total, time);
    add_capped(timing.waiting, trace.waiting_of(op));
    if (time && !op.has_true_duration()) ++timing.estimated_launches;
    if (time && op.has_true_duration() && trace.count_of(op) == 1) durations[kernel].add(trace, op);
  }
  finish_kernels(totals.kernels, durations);

  for (const KernelStats& stats : analysis.kernels) {
    add_kernel(trace, stats.kernel, totals.kernels[stats.kernel].timing, totals.methods);
  }
  for (auto& [kind, method] : transfers) {
    method.name = event_name({trace, analysis}, {TrackKind::kStream, *method.example});
    method.kind = kind.first;
    method.to_host = kind.second == format::CopyKind::kDtoH;
    totals.methods.push_back(std::move(method));
  }
  share_and_sort(totals.methods);
  return totals;
}

std::vector<Method> job_methods(const Trace& trace, const Analysis& analysis) {
  std::vector<Method> methods;
  for (const KernelStats& stats : analysis.kernels) {
    add_kernel(trace, stats.kernel, stats.timing, methods);
  }
  for (const Total& copies : analysis.activity.copies) {
    methods.push_back({.name = "copy " + copies.name,
                       .calls = copies.count,
                       .time = copies.total,
                       .kind = OpKind::kCopy,
                       .to_host = copies.name == name_of(format::CopyKind::kDtoH)});
  }
  if (const Total& sets = analysis.activity.memsets; sets.count > 0) {
    methods.push_back(
        {.name = sets.name, .calls = sets.count, .time = sets.total, .kind = OpKind::kMemset});
  }
  share_and_sort(methods);
  return methods;
}

}  // namespace gprof::analyzer
