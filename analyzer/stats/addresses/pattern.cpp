#include "analyzer/stats/addresses/pattern.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <set>

namespace gprof::analyzer {
namespace {

// An index that wraps round, or a row that ends, breaks a few steps.
constexpr double kRegularShare = 0.75;
constexpr std::int64_t kLargestLikelyStruct = 64;
constexpr std::int64_t kShortestLikelyRow = 256;

// Among the steps from one active lane to the next in a row of `row` lanes.
std::optional<std::int64_t> regular_step(const WarpAccess& access, std::uint32_t row) {
  std::map<std::int64_t, int> steps;
  int pairs = 0;
  std::optional<std::uint32_t> previous;
  for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) {
    if ((access.active >> lane & 1) == 0) continue;
    if (previous && *previous / row == lane / row) {
      const auto distance =
          static_cast<std::int64_t>(access.addresses[lane] - access.addresses[*previous]);
      const std::int64_t apart = lane - *previous;
      if (distance % apart == 0 && distance != INT64_MIN) ++steps[distance / apart];
      ++pairs;
    }
    previous = lane;
  }
  if (steps.empty()) return std::nullopt;
  const auto [step, count] =
      *std::ranges::max_element(steps, {}, [](auto& each) { return each.second; });
  // Two lanes always have a step, and it means nothing.
  const bool shown = count >= 2 || step == access.bytes;
  return shown && count >= kRegularShare * pairs ? std::optional(step) : std::nullopt;
}

bool has_one_address(const WarpAccess& access) {
  const std::uint64_t first = access.addresses[std::countr_zero(access.active)];
  for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) {
    if ((access.active >> lane & 1) != 0 && access.addresses[lane] != first) return false;
  }
  return true;
}

PatternKind kind_of_stride(const WarpAccess& access, std::int64_t stride, std::string_view line) {
  const std::int64_t size = std::abs(stride);
  if (size == access.bytes) {
    const bool straddles = !is_shared(access) && access.actual > access.ideal;
    return straddles ? PatternKind::kMisaligned : PatternKind::kContiguous;
  }
  if (size <= kLargestLikelyStruct && names_a_member(line)) return PatternKind::kStructField;
  const bool is_row =
      size >= kShortestLikelyRow || (indexes_twice(line) && size > kLargestLikelyStruct);
  if (!is_row) return names_a_member(line) ? PatternKind::kStructField : PatternKind::kStride;
  return PatternKind::kColumn;
}

bool has_other_strides(const SourceSample& sample, const Location& location, const Pattern& typical,
                       std::uint32_t block_width) {
  std::set<std::uint32_t> offsets = {location.offset};
  for (const format::InstructionRecord& each : sample.instructions) {
    if (location.source != kNone && each.file == location.source && each.line == location.line) {
      offsets.insert(each.offset);
    }
  }
  return std::ranges::any_of(sample.accesses, [&](const WarpAccess& access) {
    if (access.function != location.function || !offsets.contains(access.offset) ||
        access.kind != typical.example->kind || access.actual < 2 * access.ideal) {
      return false;
    }
    const std::optional<std::int64_t> stride = pattern_of(access, block_width, "").stride_bytes;
    return stride && stride != typical.stride_bytes;
  });
}

}  // namespace

std::string_view name_of(PatternKind kind) {
  constexpr std::array kNames = {"broadcast",    "contiguous", "misaligned", "stride",
                                 "struct-field", "column",     "scattered"};
  return kNames[static_cast<std::size_t>(kind)];
}

// As in particles[i].mass, and not as in threadIdx.x.
bool names_a_member(std::string_view line) {
  return line.substr(0, line.find("//")).find("].") != std::string_view::npos;
}

bool indexes_twice(std::string_view line) {
  return line.substr(0, line.find("//")).find("][") != std::string_view::npos;
}

Pattern pattern_of(const WarpAccess& access, std::uint32_t block_width, std::string_view line) {
  const auto example = std::make_shared<const WarpAccess>(access);
  if (has_one_address(access)) return {example, PatternKind::kBroadcast, 0};
  std::optional<std::int64_t> step = regular_step(access, kWarpSize);
  if (!step && block_width > 1 && kWarpSize % block_width == 0) {
    step = regular_step(access, block_width);
  }
  // Groups of lanes that each share an address have no stride to speak of.
  if (!step || *step == 0) {
    return {example,
            access.actual > access.ideal ? PatternKind::kScattered : PatternKind::kBroadcast};
  }
  return {example, kind_of_stride(access, *step, line), step};
}

std::optional<Pattern> pattern_at(const Trace& trace, const SourceSample& sample,
                                  const Location& location, bool shared) {
  const Shape& shape = trace.shapes[trace.configs[sample.launch.config].shape];
  const std::string_view line = text_at(trace.sources, location);
  std::optional<Pattern> typical;
  for (const WarpAccess& access : sample.accesses) {
    if (access.function != location.function || access.offset != location.offset ||
        is_shared(access) != shared) {
      continue;
    }
    const Pattern pattern = pattern_of(access, shape.block[0], line);
    if (!typical) typical = pattern;
    // One warp of a gather can be regular by chance, so the others must not be scattered.
    if (pattern.kind == PatternKind::kScattered && access.actual > access.ideal &&
        typical->kind != PatternKind::kScattered && std::popcount(access.active) > 2) {
      return pattern;
    }
  }
  if (typical && typical->stride_bytes) {
    typical->varies = has_other_strides(sample, location, *typical, shape.block[0]);
  }
  return typical;
}

std::optional<Pattern> pattern_of_line(const Trace& trace, const SourceSample& sample, Index source,
                                       std::uint32_t line) {
  std::optional<Pattern> chosen;
  std::pair<std::uint64_t, std::uint64_t> most;
  for (const format::InstructionRecord& instruction : sample.instructions) {
    if (instruction.file != source || instruction.line != line) continue;
    const bool shared = instruction.sectors == 0;
    const Traffic traffic{
        .ideal = shared ? instruction.ideal_wavefronts : instruction.ideal_sectors,
        .judged = shared ? instruction.wavefronts : instruction.sectors};
    const std::pair weight(traffic.excess(), traffic.judged);
    if (weight <= most) continue;
    if (const auto pattern = pattern_at(trace, sample, location_of(instruction), shared)) {
      chosen = pattern;
      most = weight;
    }
  }
  return chosen;
}

}  // namespace gprof::analyzer
