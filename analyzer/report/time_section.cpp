// Where the run's time went: its parts, the kernels' shares, and why the GPU was idle.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "analyzer/present/explain.h"
#include "analyzer/present/wording.h"
#include "analyzer/report/sections.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::size_t kKernelsInBreakdown = 5;
constexpr std::size_t kGapsListed = 10;

class BreakdownRows {
 public:
  explicit BreakdownRows(Time run) : run_(run) {}

  void add(const std::string& name, Time time, bool has_estimates = false) {
    grid.rows.push_back({name,
                         {Value(time).estimated(has_estimates), Unit::kDuration},
                         {share_of(time, run_), Unit::kShare}});
  }

  void add_kernels(const Trace& trace, const Analysis& analysis) {
    const std::size_t shown = std::min(analysis.kernels.size(), kKernelsInBreakdown);
    Time rest = analysis.times.in_kernels;
    for (std::size_t position = 0; position < shown; ++position) {
      const KernelStats& kernel = analysis.kernels[position];
      if (!kernel.timing.total) continue;
      add("  " + trace.kernels[kernel.kernel].label, analysis.times.by_kernel[kernel.kernel],
          has_estimated_nodes(kernel));
      rest -= analysis.times.by_kernel[kernel.kernel];
    }
    if (rest > 0 && analysis.kernels.size() > shown)
      add("  " + counted(analysis.kernels.size() - shown, "other kernel"), rest,
          std::ranges::any_of(std::span(analysis.kernels).subspan(shown), has_estimated_nodes));
  }

  Grid grid{{"Part", "Time", "Share"}};

 private:
  Time run_;
};

}  // namespace

void add_time_breakdown(Document& page, const Trace& trace, const Analysis& analysis) {
  BreakdownRows table(analysis.times.run);
  for (const TimePart& part : time_parts(analysis)) {
    table.add(part.name, part.time, part.has_estimates);
    if (part.kind == TimePart::Kind::kKernels) table.add_kernels(trace, analysis);
    if (part.kind != TimePart::Kind::kIdle) continue;
    for (const IdleTotal& total : analysis.idle.by_cause) {
      table.add(fmt::format("  {} ({})", cause_in_words(total.cause), counted(total.gaps, "gap")),
                total.idle);
    }
  }
  page.table(table.grid);
  if (trace.coverage.whole_run) {
    page.line(
        "(start-up and ending: before the first GPU work and after the last; overlap counts once)");
    if (has_slowed_launches(analysis.kernels))
      page.line("(launches measured in place are left out, as pauses)");
  } else {
    page.line(analysis.times.has_idle_times
                  ? "(from the first GPU work to the last; overlap counts once)"
                  : "(shares of the sum of the GPU's times)");
  }

  if (analysis.times.used_gpus > 1)
    page.line("(times are means over the GPUs, and gaps are those of all)");

  const std::vector<IdleGap>& gaps = analysis.idle.large;
  if (gaps.empty()) return;
  page.gap();
  page.line("Large idle gaps:");
  for (std::size_t position = 0; position < std::min(gaps.size(), kGapsListed); ++position) {
    const IdleGap& gap = gaps[position];
    const std::string gpu = idle_gpu(trace, analysis, gap);
    page.paragraph(
        fmt::format("{:>9} at {}  ", format_duration(gap.idle), format_moment(gap.span.start)),
        (gpu.empty() ? "" : gpu + ": ") + describe_gap(trace, analysis, gap));
  }
  if (gaps.size() > kGapsListed)
    page.line(fmt::format("  and {} more; --json lists them", gaps.size() - kGapsListed));
}

}  // namespace gprof::analyzer
