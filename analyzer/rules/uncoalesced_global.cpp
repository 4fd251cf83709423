// uncoalesced-global: a line's loads, stores or atomics touch more sectors than their bytes need.
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "analyzer/rules/atomics.h"
#include "analyzer/rules/texture_loads.h"
#include "analyzer/stats/addresses/access_map.h"
#include "analyzer/stats/addresses/padding.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

constexpr std::uint32_t kNarrowestTile = 8;  // a row of floats that fills a sector
constexpr const char* kGatherAdvice =
    "The index comes from data, so no layout of threads coalesces this. Renumber or sort "
    "the data so that indices used together lie close.";

// One sector too many for each row of a warp is the cost of straddling a boundary, as a halo does.
// That doubles a row narrow enough to fit in one sector.
bool merely_straddles(const Shape& shape, const Traffic& traffic) {
  const bool tiled = shape.block[1] > 1 && shape.block[0] >= kNarrowestTile;
  const std::uint64_t rows = tiled ? (kWarpSize - 1) / shape.block[0] + 1 : 1;
  return traffic.excess() <= std::min(traffic.requests * rows, traffic.ideal);
}

bool shares_line_with_gather(const Location& location, const Gathers& gathers) {
  return std::ranges::any_of(gathers, [&](const format::InstructionRecord* gather) {
    return gather->file == location.source && gather->line == location.line;
  });
}

std::string advice_for(const Finding& finding, std::string_view text, bool beside_gather) {
  const LineSubscripts line = subscripts_of(text);
  if (finding.access == Access::kAtomic) {
    return "Neighbouring threads update far apart. Gather the updates in shared memory, then add "
           "them to consecutive addresses.";
  }
  const bool store = finding.access == Access::kStore;
  if (finding.gather || (store && line.written.indirect > 0)) {
    return kGatherAdvice;
  }
  if ((store ? line.written : line.read).members > 0 && line.read.indirect == 0) {
    return "Neighbouring threads use one field each, a whole struct apart. Give that field an "
           "array of its own; if all fields are used, align the struct and move it whole.";
  }
  if (store) {
    return "Neighbouring threads write far apart. Let threadIdx.x run along the last index; for a "
           "transpose, stage a tile in shared memory.";
  }
  if (beside_gather) {
    return "Neighbouring threads read far apart. If each walks a row of its own, let a whole warp "
           "share each row.";
  }
  if (line.read.indirect > 0) {
    return "An index here comes from data. Renumber or sort the data so that indices used "
           "together lie close; if each thread walks a row of its own, let a warp share each row.";
  }
  return "Neighbouring threads read far apart. Let threadIdx.x run along the last index. If it "
         "does, and the elements are structs, align them to their size or give each field an "
         "array.";
}

// The requests that fill their sectors, and so would go down columns if the indices were swapped.
double requests_along_rows(const SourceSample& sample) {
  double requests = 0;
  for (const format::InstructionRecord& each : sample.instructions) {
    const auto executed = static_cast<double>(each.executed);
    if (static_cast<double>(each.ideal_sectors) > 3 * executed &&
        each.sectors < 2 * each.ideal_sectors)
      requests += executed;
  }
  return requests;
}

std::string advice_for_column(const MeasuredKernel& kernel, const WastefulLine& line) {
  const format::Dim3& block = kernel.shape.block;
  const auto requests = static_cast<double>(line.traffic.requests);
  const bool is_store = line.finding.access == Access::kStore;
  const bool has_rows = requests_along_rows(kernel.sample) >= requests / 2;
  if (block[1] > 1 && block[0] * line.finding.pattern->example->bytes < kBytesInSector) {
    return fmt::format(
        "A row of {} can't fill a sector, whichever way it runs. Make the block 16 or 32 "
        "wide, and swap the indices, so that threadIdx.x runs along the row.",
        counted(block[0], "thread"));
  }
  if (block[1] > 1 && !has_rows) return "Swap the indices, so that threadIdx.x runs along the row.";
  if (has_rows && (block[1] > 1 || is_store)) {
    return "Other accesses run along rows, so swapping the indices would only move the fault. "
           "Stage "
           "a tile in shared memory, with its rows padded by one word: read it in along rows, and "
           "write it out along rows.";
  }
  return "Swap the indices, so that threadIdx.x runs along the row; if each thread must walk a "
         "row, "
         "let a warp share it. If only this column is used, store the array transposed.";
}

// Empty if the addresses suggest nothing of their own.
std::string advice_for_pattern(const MeasuredKernel& kernel, const WastefulLine& line) {
  const std::optional<Pattern>& pattern = line.finding.pattern;
  if (!pattern || line.finding.gather || pattern->example->actual <= pattern->example->ideal)
    return "";
  const std::int64_t stride = std::abs(pattern->stride_bytes.value_or(0));
  const bool fits_a_vector =
      (stride == 8 || stride == 16) && line.finding.access != Access::kAtomic;
  switch (pattern->kind) {
    case PatternKind::kColumn:
      return advice_for_column(kernel, line);
    case PatternKind::kStructField:
      return std::string("Give that field an array of its own") +
             (fits_a_vector
                  ? fmt::format(", or align the struct to {} bytes and move it whole.", stride)
                  : ": a struct of arrays, in place of an array of structs.");
    case PatternKind::kStride:
      return fits_a_vector
                 ? fmt::format(
                       "If each thread uses all {0} bytes, align them to {0} and move them "
                       "as one vector. Otherwise let neighbouring threads use neighbouring "
                       "elements.",
                       stride)
                 : fmt::format(
                       "Let neighbouring threads use neighbouring elements. If those {} "
                       "bytes are a struct, give each field an array of its own.",
                       stride);
    case PatternKind::kScattered:
      if (has_regular_step(*pattern->example)) return "";
      if (line.finding.access != Access::kLoad) return kGatherAdvice;
      return subscripts_of(text_at(kernel.sources, line.finding.location)).read.indirect > 0
                 ? ""
                 : "If the index comes from data, sort or renumber the data so that indices used "
                   "together lie "
                   "close, or copy a small table to shared memory. If each thread walks a row of "
                   "its own, let a "
                   "warp share each row.";
    default:
      return "";
  }
}

// The share of DRAM's traffic that would remain with `sectors` requested. Caches may already absorb
// the excess, and then that is all of it.
double dram_kept(const MeasuredKernel& kernel, std::uint64_t sectors) {
  constexpr double kSectorBytes = 32;
  const double needed = kSectorBytes * static_cast<double>(sectors) / kernel.sample.launches;
  const double moved = kernel.verdict.dram_bytes.value_or(0);
  return moved > needed ? needed / moved : 1;
}

void bound_gain(const MeasuredKernel& kernel, double kept, Finding& finding) {
  const Verdict& verdict = kernel.verdict;
  constexpr double kNearlyAll = 0.95;
  constexpr double kRelaxedCache = 0.5;
  finding.gain_share =
      std::min({finding.excess_share, verdict.headroom(GpuUnit::kDram, kept),
                verdict.headroom({GpuUnit::kIssue, GpuUnit::kTensor, GpuUnit::kFp64})});
  // Warps that hardly wait for memory have little to gain from it, unless it is what paces them.
  const std::optional<double> waiting =
      kernel.waits.share_of({"long_scoreboard", "lg_throttle", "mio_throttle", "drain"});
  if (waiting && verdict.bound != Bound::kMemory)
    finding.gain_share = std::min(finding.gain_share, waiting);
  const auto relaxed = [&](GpuUnit cache) {
    return verdict.busy_share(cache).value_or(1) < kRelaxedCache;
  };
  if (verdict.bound == Bound::kMemory && kept >= kNearlyAll && relaxed(GpuUnit::kL1) &&
      relaxed(GpuUnit::kL2)) {
    finding.severity = Severity::kNote;
    finding.message +=
        " The caches absorb it: DRAM bounds the kernel, and moves no more than it needs.";
  }
}

void describe(const MeasuredKernel& kernel, const Gathers& gathers, WastefulLine& line) {
  auto& [finding, traffic, instructions] = line;
  const bool beside_gather = finding.access == Access::kLoad && !finding.gather &&
                             shares_line_with_gather(finding.location, gathers);
  const std::string_view access = finding.gather ? "gather" : name_of(*finding.access);
  finding.title =
      fmt::format("uncoalesced {}, {} the sectors it needs", access, format_ratio(*finding.ratio));
  finding.message = fmt::format(
      "{}'s global {}s{} touch {} sectors of 32 bytes where {} would do ({}). The excess is {} of "
      "the kernel's sectors.",
      subject_of(finding.location), access, beside_gather ? ", its gather aside," : "",
      format_count(traffic.judged), format_count(traffic.ideal), format_ratio(*finding.ratio),
      format_share(finding.excess_share));
  const bool straddles = merely_straddles(kernel.shape, traffic);
  if (straddles) finding.severity = Severity::kNote;
  finding.advice =
      straddles && !finding.gather
          ? "A warp's addresses straddle a 32-byte boundary. If you can, align the start of each "
            "row to 32 bytes; for a stencil's halo this cost is normal."
          : advice_for(finding, text_at(kernel.sources, finding.location), beside_gather);
  if (std::string advice = advice_for_pattern(kernel, line); !advice.empty())
    finding.advice = std::move(advice);
}

std::vector<Finding> find_uncoalesced_global(const MeasuredKernel& kernel) {
  const std::uint64_t sectors = kernel.totals.global_traffic().actual;
  const Gathers gathers = find_gathers(kernel.sample, kernel.sources);
  const std::vector<ContendedLine> contended = contended_lines(kernel);
  std::vector<Finding> findings;
  for (const Access access : kGlobalAccesses) {
    for (WastefulLine& line : wasteful_lines(kernel, access, sectors, gathers)) {
      if (is_contended(contended, line)) continue;
      describe(kernel, gathers, line);
      bound_gain(kernel, dram_kept(kernel, sectors - line.traffic.excess()), line.finding);
      findings.push_back(std::move(line.finding));
    }
  }
  if (std::optional<Finding> texture = find_uncoalesced_texture(kernel))
    findings.push_back(std::move(*texture));
  return findings;
}

}  // namespace

extern const Rule kUncoalescedGlobalRule = {.id = "uncoalesced-global",
                                            .judge_lines = find_uncoalesced_global,
                                            .judges_debug_builds = true};

}  // namespace gprof::analyzer
