#include "analyzer/present/details/kernel_depth.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "analyzer/present/tables/roofline_tables.h"
#include "analyzer/stats/not_measured.h"
#include "analyzer/stats/statistics.h"
#include "analyzer/text/safe_text.h"

namespace gprof::analyzer {
namespace {

void add_reason(Document& page, std::string_view what, const std::string& reason) {
  page.paragraph("", fmt::format("{} not measured: {}.", what, safe_text(reason)));
}

void add_unit_table(Document& page, const Trace& trace, const ShapeStats& shape) {
  const Verdict& verdict = shape.verdict;
  page.heading("Units");
  if (!verdict.busiest) return add_reason(page, "These are", why_no_verdict(trace, shape));
  std::vector<GpuUnit> units(kGpuUnits.begin(), kGpuUnits.end());
  std::ranges::stable_sort(units, std::greater(),
                           [&](GpuUnit unit) { return verdict.busy_share(unit); });
  Grid grid{.headings = {"Unit", "Busy, of peak"}, .has_names = false};
  std::vector<std::string> unread;
  for (const GpuUnit unit : units) {
    if (const std::optional<double> busy = verdict.busy_share(unit)) {
      grid.rows.push_back({std::string(unit_in_words(unit)), {*busy, Unit::kShare}});
    } else {
      unread.emplace_back(unit_in_words(unit));
    }
  }
  page.table(std::move(grid));
  if (!unread.empty()) {
    add_reason(page, fmt::format("The rest ({}) are", list_all(unread)),
               why_no_further_counters(trace, shape));
  }
}

void add_roofline(Document& page, const Trace& trace, const ShapeStats& shape) {
  const Arithmetic arithmetic = arithmetic_of(trace, shape);
  page.heading("Roofline");
  if (!arithmetic.flops) add_reason(page, "FLOPs are", why_no_flops(trace, shape));
  if (arithmetic.flops == 0) page.line("It does no floating-point arithmetic.");
  Grid precisions{.headings = {"Precision", "FLOPs"}, .has_names = false};
  for (const PrecisionUse& use : arithmetic.precisions) {
    if (use.flops > 0)
      precisions.rows.push_back({std::string(use.words), {capped_count(*use.flops), Unit::kCount}});
  }
  page.table(std::move(precisions));
  if (!arithmetic.main) return;

  const Roofline levels = roofline_of(trace, shape, arithmetic);
  Grid grid = grid_of(roofline_table(levels));
  grid.has_names = false;
  const LevelRoof* lowest = nullptr;
  for (std::size_t row = 0; row < levels.size(); ++row) {
    const LevelRoof& each = levels[row];
    grid.rows[row][0] = std::string(unit_in_words(each.level));
    if (each.intensity) grid.rows[row][3] = format_intensity(*each.intensity);
    if (each.roof && (lowest == nullptr || each.roof < lowest->roof)) lowest = &each;
  }
  page.gap();
  page.table(std::move(grid));
  std::string remark = fmt::format("Its rate is {}.", describe_flop_rate(arithmetic));
  const auto is_known = [](const LevelRoof& each) { return each.roof || each.bytes == 0; };
  if (arithmetic.main->peak && lowest != nullptr && std::ranges::all_of(levels, is_known)) {
    remark += lowest->roof < arithmetic.main->peak
                  ? fmt::format(" The lowest roof is that of {}, at {}.",
                                unit_in_words(lowest->level), format_flop_rate(*lowest->roof))
                  : " That peak is the lowest roof.";
  }
  page.paragraph("", remark);
}

void add_memory_levels(Document& page, const Trace& trace, const ShapeStats& shape) {
  const Table traffic = memory_record(memory_traffic(shape));
  std::vector<Detail> details;
  for (const Column* column : traffic.columns()) {
    const Value value = traffic.cell(0, *column);
    if (value.kind() != Value::Kind::kUnknown)
      details.push_back({std::string(column->label), to_words(value, column->unit)});
  }
  page.heading("Between the SMs and DRAM");
  page.details("  ", details);
  if (details.size() < traffic.columns().size()) {
    add_reason(page, details.empty() ? "This is" : "The rest is",
               why_no_further_counters(trace, shape));
  }
}

void add_instruction_mix(Document& page, const Trace& trace, const ShapeStats& shape) {
  page.heading("Instruction mix");
  std::optional<InstructionMix> mix = instruction_mix(trace, shape);
  if (!mix) return add_reason(page, "This is", why_no_operations(trace, shape));
  std::ranges::stable_sort(mix->kinds, std::greater(), &InstructionShare::executed);
  Grid grid{.headings = {"Kind", "Executed by warps", "Share"}, .has_names = false};
  for (const InstructionShare& kind : mix->kinds) {
    if (kind.executed == 0) break;
    const double share = static_cast<double>(kind.executed) / static_cast<double>(mix->executed);
    grid.rows.push_back(
        {std::string(kind.words), {kind.executed, Unit::kCount}, {share, Unit::kShare}});
  }
  page.table(std::move(grid));
}

}  // namespace

std::string describe_flop_rate(const Arithmetic& arithmetic) {
  if (!arithmetic.flops_per_second) return std::string(kNotMeasured);
  if (arithmetic.flops == 0) return "none";
  std::string text = format_flop_rate(*arithmetic.flops_per_second);
  if (!arithmetic.main || !arithmetic.main->peak) return text;
  const PrecisionUse& main = *arithmetic.main;
  const double rate = *arithmetic.flops_per_second * *main.flops / *arithmetic.flops;
  return fmt::format("{}, {} of the {} peak of {}", text, format_share(rate / *main.peak),
                     main.words, format_flop_rate(*main.peak));
}

std::vector<Detail> arithmetic_details(const Trace& trace, const ShapeStats& shape) {
  std::vector<Detail> details;
  if (const std::optional<InstructionMix> mix = instruction_mix(trace, shape)) {
    details.push_back(
        {"predicated off", fmt::format("{:.1f} of those", mix->predicated_off_lanes)});
  }
  const Arithmetic arithmetic = arithmetic_of(trace, shape);
  if (arithmetic.main) {
    details.push_back({"FLOPs", format_count(capped_count(*arithmetic.flops))});
    if (const auto intensity = roofline_of(trace, shape, arithmetic)[0].intensity)
      details.back().value +=
          fmt::format(", {} for each byte of DRAM", format_intensity(*intensity));
  }
  details.push_back({"FLOP/s", describe_flop_rate(arithmetic)});
  // Why it has no source counts is said elsewhere.
  if (!arithmetic.flops && shape.source)
    details.back().value += ": " + safe_text(why_no_flops(trace, shape));
  return details;
}

void add_depth(Document& page, const Trace& trace, const ShapeStats& shape) {
  add_unit_table(page, trace, shape);
  add_roofline(page, trace, shape);
  add_memory_levels(page, trace, shape);
  add_instruction_mix(page, trace, shape);
}

}  // namespace gprof::analyzer
