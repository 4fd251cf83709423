#include "analyzer/rules/wasteful_lines.h"

#include <algorithm>
#include <map>

namespace gprof::analyzer {
namespace {

constexpr double kHighRatio = 2;
constexpr double kLargeShare = 0.1;
// A line that meets only one of those two gets a note, if it also reaches the other's floor.
constexpr double kLeastRatio = 1.2;
constexpr double kLeastShare = 0.03;

std::optional<Severity> severity_of(double ratio, double share) {
  if (ratio >= kHighRatio && share >= kLargeShare) return Severity::kWarning;
  if (ratio >= kHighRatio && share >= kLeastShare) return Severity::kNote;
  if (ratio >= kLeastRatio && share >= kLargeShare) return Severity::kNote;
  return std::nullopt;
}

struct Sum {
  Traffic traffic;
  Location worst;
  std::uint64_t worst_excess = 0;
  bool gather = false;
};

}  // namespace

std::pair<Index, std::uint32_t> line_key(const format::InstructionRecord& instruction) {
  return {instruction.file, instruction.file == kNone ? instruction.function : instruction.line};
}

std::vector<WastefulLine> wasteful_lines(const SourceSample& sample, Access access,
                                         std::uint64_t kernel_total, const Gathers& gathers) {
  std::map<std::pair<std::pair<Index, std::uint32_t>, bool>, Sum> sums;
  for (const format::InstructionRecord& instruction : sample.instructions) {
    const Traffic traffic = traffic_of(instruction, access);
    const bool has_line = instruction.file != kNone;
    if (traffic.ideal == 0 || (!has_line && traffic.excess() == 0)) continue;
    // Without lines, keep the function's milder accesses from diluting its bad ones.
    const bool gather = gathers.contains(&instruction);
    Sum& sum = sums[{line_key(instruction), has_line ? gather : *traffic.ratio() >= kHighRatio}];
    sum.gather = gather;
    sum.traffic.add(traffic);
    if (traffic.excess() > sum.worst_excess) {
      sum.worst_excess = traffic.excess();
      sum.worst = location_of(instruction);
    }
  }

  std::vector<WastefulLine> lines;
  for (const auto& [key, sum] : sums) {
    const double ratio = *sum.traffic.ratio();
    const double share =
        static_cast<double>(sum.traffic.excess()) / static_cast<double>(kernel_total);
    if (const std::optional<Severity> severity = severity_of(ratio, share)) {
      lines.push_back({{.severity = *severity,
                        .location = sum.worst,
                        .access = access,
                        .gather = sum.gather,
                        .ratio = ratio,
                        .excess_share = share},
                       sum.traffic});
    }
  }
  return lines;
}

std::string_view subject_of(const Location& location) {
  return location.source == kNone ? "This code" : "This line";
}

}  // namespace gprof::analyzer
