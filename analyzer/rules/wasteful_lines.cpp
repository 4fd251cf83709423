#include "analyzer/rules/wasteful_lines.h"

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/rules/inlined_calls.h"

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
  Instructions instructions;
  bool gather = false;

  void add(const format::InstructionRecord& instruction, Access access) {
    traffic.add(traffic_of(instruction, access));
    instructions.push_back(&instruction);
  }
  [[nodiscard]] double share_of(std::uint64_t total) const {
    return static_cast<double>(traffic.excess()) / static_cast<double>(total);
  }
};

enum class LinePart : std::uint8_t { kRest, kBad, kGathers };
using Sums = std::map<std::pair<LineKey, LinePart>, Sum>;

// The calls of one inlined line that are each bad, and too small for a warning, are one fault.
void pool_lesser_calls(Sums& sums, Access access, std::uint64_t total) {
  for (auto entry = sums.begin(); entry != sums.end();) {
    const auto& [file, line, call] = entry->first.first;
    const Sum& sum = entry->second;
    if (call == 0 || sum.traffic.ratio() < kHighRatio || sum.share_of(total) >= kLargeShare) {
      ++entry;
      continue;
    }
    Sum& pool = sums[{{file, line, 0}, entry->first.second}];
    pool.gather = sum.gather;
    for (const format::InstructionRecord* each : sum.instructions) pool.add(*each, access);
    entry = sums.erase(entry);
  }
}

}  // namespace

LineKey line_key(const format::InstructionRecord& instruction) {
  return {instruction.file, instruction.file == kNone ? instruction.function : instruction.line,
          instruction.inlined_at};
}

std::map<LineKey, Instructions> by_line(const SourceSample& sample,
                                        const InstructionTest& is_chosen) {
  std::map<LineKey, Instructions> lines;
  for (const format::InstructionRecord& each : sample.instructions) {
    if (each.executed > 0 && is_chosen(each)) lines[line_key(each)].push_back(&each);
  }
  return lines;
}

InstructionTest is_one_of(const Instructions& instructions) {
  return [chosen = std::set(instructions.begin(), instructions.end())](
             const format::InstructionRecord& each) { return chosen.contains(&each); };
}

double sum_of(const Instructions& instructions, std::uint64_t format::InstructionRecord::*count) {
  double sum = 0;
  for (const format::InstructionRecord* each : instructions)
    sum += static_cast<double>(each->*count);
  return sum;
}

double lanes_on(const Instructions& instructions) {
  return std::max(0.0, sum_of(instructions, &format::InstructionRecord::thread_executed) -
                           sum_of(instructions, &format::InstructionRecord::predicated_off));
}

std::vector<WastefulLine> wasteful_lines(const MeasuredKernel& kernel, Access access,
                                         std::uint64_t kernel_total, const Gathers& apart) {
  Sums sums;
  for (const format::InstructionRecord& instruction : kernel.sample.instructions) {
    const Traffic traffic = traffic_of(instruction, access);
    const bool has_line = instruction.file != kNone;
    if (traffic.ideal == 0 || (!has_line && traffic.excess() == 0)) continue;
    const bool gather = apart.contains(&instruction);
    const bool is_bad = *traffic.ratio() >= kHighRatio;
    LineKey key = line_key(instruction);
    if (is_bad) std::get<2>(key) = call_of(kernel.trace, kernel.sample, instruction);
    // Without a line, or a call that is certain, keep milder accesses from diluting the bad ones.
    const bool is_sure = has_line && instruction.inlined_at == 0;
    Sum& sum = sums[{key, gather               ? LinePart::kGathers
                          : is_bad && !is_sure ? LinePart::kBad
                                               : LinePart::kRest}];
    sum.gather = gather;
    sum.add(instruction, access);
  }
  pool_lesser_calls(sums, access, kernel_total);

  std::vector<WastefulLine> lines;
  for (auto& [key, sum] : sums) {
    const double ratio = *sum.traffic.ratio();
    const std::optional<Severity> severity = severity_of(ratio, sum.share_of(kernel_total));
    if (!severity) continue;
    const Location worst =
        location_of(**std::ranges::max_element(sum.instructions, {}, [&](const auto* each) {
          return traffic_of(*each, access).excess();
        }));
    lines.push_back(
        {{.severity = *severity,
          .location = worst,
          .access = access,
          .gather = sum.gather,
          .ratio = ratio,
          .excess_share = sum.share_of(kernel_total),
          .pattern = pattern_at(kernel.trace, kernel.sample, worst, access == Access::kShared)},
         sum.traffic,
         std::move(sum.instructions)});
  }
  return lines;
}

std::string_view subject_of(const Location& location) {
  return location.source == kNone ? "This code" : "This line";
}

}  // namespace gprof::analyzer
