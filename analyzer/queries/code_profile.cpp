#include "analyzer/queries/code_profile.h"

#include <fmt/format.h>

#include "analyzer/present/explain.h"
#include "analyzer/text/safe_text.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

double part_of(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

std::string_view name_of(CodeMeasure measure) {
  constexpr std::array kNames = {"stall samples", "instructions executed", "global sectors",
                                 "shared wavefronts", "divergent branches"};
  return kNames[static_cast<std::size_t>(measure)];
}

std::uint64_t CodeCounts::of(CodeMeasure measure) const {
  switch (measure) {
    case CodeMeasure::kStalls:
      return stalls.samples;
    case CodeMeasure::kExecuted:
      return counts.executed;
    case CodeMeasure::kSectors:
      return counts.global_traffic().actual;
    case CodeMeasure::kWavefronts:
      return counts.traffic(Access::kShared).actual;
    case CodeMeasure::kDivergent:
      return counts.divergent_branches;
  }
  return 0;
}

CodeProfile code_profile(const Trace& trace, const ShapeStats& shape, Index sample) {
  ShapeStats chosen = shape;
  if (sample < trace.source_samples.size()) chosen.source_samples = {{sample, {}}};
  CodeProfile profile;
  if (!chosen.source_samples.empty()) {
    profile.sample = chosen.source_samples.front().sample;
    const SourceSample& counted = trace.source_samples[profile.sample];
    profile.launches = counted.launches;
    profile.memory_only = counted.is_memory_only();
  }
  for (const InstructionRow& row : instructions_of(trace, chosen)) {
    CodeInstruction& instruction = profile.instructions.emplace_back(
        CodeInstruction{{{}, row.stalls}, row.location, row.sass});
    profile.has_sass = profile.has_sass || !row.sass.empty();
    profile.has_lines = profile.has_lines || row.location.source != kNone;
    if (row.counts == nullptr) continue;
    instruction.counts.add(*row.counts);
    profile.total.counts.add(*row.counts);
    if (row.location.source == kNone) continue;
    profile.lines[{row.location.source, row.location.line}].counts.add(*row.counts);
  }
  if (shape.stalls) {
    profile.total.stalls = static_cast<const StallCounts&>(*shape.stalls);
    for (const StallLine& line : shape.stalls->lines) {
      if (line.location.source == kNone) continue;
      profile.lines[{line.location.source, line.location.line}].stalls =
          static_cast<const StallCounts&>(line);
    }
  }
  using enum CodeMeasure;
  for (const CodeMeasure measure : {kStalls, kExecuted, kSectors, kWavefronts, kDivergent}) {
    if (measure == kExecuted && profile.memory_only) continue;
    if (profile.total.of(measure) > 0) profile.measures.push_back(measure);
  }
  return profile;
}

std::optional<Pattern> pattern_near(const Trace& trace, const CodeProfile& profile,
                                    const Location& location) {
  if (profile.sample == kNone) return std::nullopt;
  const SourceSample& sample = trace.source_samples[profile.sample];
  for (const bool shared : {false, true}) {
    if (auto pattern = pattern_at(trace, sample, location, shared)) return pattern;
  }
  if (location.source == kNone) return std::nullopt;
  return pattern_of_line(trace, sample, location.source, location.line);
}

std::vector<InstructionRun> listing_of(const Trace& trace, const CodeProfile& profile,
                                       CodeMeasure measure) {
  const std::vector<CodeInstruction>& code = profile.instructions;
  if (code.empty()) return {};
  std::vector<std::uint64_t> counts;
  counts.reserve(code.size());
  for (const CodeInstruction& instruction : code) counts.push_back(instruction.of(measure));
  std::ranges::sort(counts);
  const std::uint64_t usual = profile.has_sass ? 0 : counts[(counts.size() - 1) / 2];

  const auto is_plain = [&](const CodeInstruction& one) {
    return (measure == CodeMeasure::kExecuted || one.of(measure) == 0) &&
           remark_on(trace, profile, one, measure).empty();
  };
  const auto traits = [&](const CodeInstruction& one) {
    return std::tuple(one.of(measure), one.location.function, one.location.source,
                      one.location.line, format_lanes(one));
  };
  std::vector<InstructionRun> runs;
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (!profile.has_sass && at > 0 && is_plain(code[at - 1]) && is_plain(code[at]) &&
        traits(code[at - 1]) == traits(code[at])) {
      runs.back().last = at;
      continue;
    }
    const std::uint64_t count = code[at].of(measure);
    runs.push_back(
        {at, at,
         count > usual ? static_cast<double>(count) / static_cast<double>(counts.back()) : 0});
  }
  return runs;
}

std::string why_no_sass(const CodeProfile& profile) {
  return std::string("Machine code was not recorded: ") +
         (profile.has_lines ? "nvdisasm did not supply it, or the run used --no-source."
                            : "a trace holds it only for kernels with line information.");
}

CodeMeasure measure_behind(const Finding& finding) {
  if (finding.rule == "divergent-branch") return CodeMeasure::kDivergent;
  if (!finding.access) return CodeMeasure::kExecuted;
  return finding.access == Access::kShared ? CodeMeasure::kWavefronts : CodeMeasure::kSectors;
}

std::string remark_on(const Trace& trace, const CodeProfile& profile, const CodeCounts& code,
                      CodeMeasure measure) {
  // Nearly every instruction has some samples, and their reasons would bury the other remarks.
  constexpr double kLeastStallShare = 0.03;
  const bool stalls = !code.stalls.reasons.empty() &&
                      (measure == CodeMeasure::kStalls ||
                       profile.total.stalls.share_of(code.stalls.samples) >= kLeastStallShare);
  const SourceCounts& counts = code.counts;
  if (const Traffic global = counts.global_traffic(); global.excess() > 0 && global.ratio()) {
    return format_ratio(*global.ratio()) + " sectors";
  }
  if (const Traffic& shared = counts.traffic(Access::kShared);
      shared.excess() > 0 && shared.ratio()) {
    return format_ratio(*shared.ratio()) + " wavefronts";
  }
  if (counts.divergent_branches > 0) {
    return format_share(part_of(counts.divergent_branches, counts.branches)) + " divergent";
  }
  if (counts.local_accesses > 0) return "local memory";
  return stalls ? safe_text(trace.texts[code.stalls.reasons[0].reason]) : "";
}

std::vector<Detail> code_details(const Trace& trace, const CodeProfile& profile,
                                 const CodeCounts& code) {
  constexpr std::size_t kMostReasons = 3;
  std::vector<Detail> details;
  for (const CodeMeasure measure : profile.measures) {
    if (code.of(measure) == 0) continue;
    std::string text =
        fmt::format("{}, {} of the kernel's", format_count(code.of(measure)),
                    format_share(part_of(code.of(measure), profile.total.of(measure))));
    std::uint64_t ideal = 0;
    if (measure == CodeMeasure::kSectors) ideal = code.counts.global_traffic().ideal;
    if (measure == CodeMeasure::kWavefronts) ideal = code.counts.traffic(Access::kShared).ideal;
    if (ideal > 0) text += "; ideal " + format_count(ideal);
    details.push_back({std::string(name_of(measure)), text});
  }
  if (code.counts.executed > 0) details.push_back({"active lanes", format_lanes(code) + " of 32"});
  for (std::size_t at = 0; at < std::min(code.stalls.reasons.size(), kMostReasons); ++at) {
    details.push_back(
        {at == 0 ? "warps were" : "", describe_stall(trace, code.stalls, code.stalls.reasons[at])});
  }
  return details;
}

std::string format_lanes(const CodeCounts& code) {
  const std::optional<double> lanes = code.counts.active_lanes();
  return lanes ? fmt::format("{:.1f}", *lanes) : "";
}

}  // namespace gprof::analyzer
