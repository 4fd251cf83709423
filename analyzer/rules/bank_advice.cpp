#include "analyzer/rules/bank_advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "analyzer/stats/addresses/access_map.h"
#include "analyzer/stats/addresses/padding.h"
#include "analyzer/stats/addresses/shared_array.h"
#include "analyzer/text/units.h"

namespace gprof::analyzer {
namespace {

using format::InstructionKind;

constexpr std::uint32_t kWidestSharedAccess = 16;
constexpr std::uint32_t kNarrowestPaddedRow = 8;  // accesses
constexpr std::uint32_t kMostStaticSharedBytes = 48 << 10;
constexpr std::size_t kMostUsesTried = 256;

// wmma's rows must be a multiple of 16 bytes, whatever instructions it becomes.
bool has_fragments(const MeasuredKernel& kernel) {
  return std::ranges::any_of(kernel.sample.instructions, [&](const auto& each) {
    return each.wavefronts > 0 &&
           text_at(kernel.sources, location_of(each)).find("_matrix_sync") != std::string::npos;
  });
}

// The widest of the copies into shared memory, whose addresses there are not seen.
std::uint32_t widest_copy(const MeasuredKernel& kernel) {
  std::uint32_t widest = 0;
  for (const format::InstructionRecord& each : kernel.sample.instructions) {
    if (each.traits.kind == InstructionKind::kBulkCopy) return kWidestSharedAccess;
    if (each.traits.kind != InstructionKind::kCopyToShared) continue;
    const auto seen = std::ranges::find(kernel.sample.accesses, each.offset, &WarpAccess::offset);
    widest = std::max<std::uint32_t>(
        widest, seen == kernel.sample.accesses.end() ? kWidestSharedAccess : seen->bytes);
  }
  return widest;
}

std::pair<std::uint64_t, std::uint64_t> extent_of(const WarpAccess& access) {
  std::pair<std::uint64_t, std::uint64_t> extent(UINT64_MAX, 0);
  for (std::uint32_t lane = 0; lane < kWarpSize; ++lane) {
    if ((access.active >> lane & 1) == 0) continue;
    extent = {std::min(extent.first, access.addresses[lane]),
              std::max(extent.second, access.addresses[lane])};
  }
  return extent;
}

// The line's own accesses, and the others to the same array: those that name it or, if the source
// doesn't tell, that reach into the same addresses.
std::vector<ArrayUse> uses_of_array(const MeasuredKernel& kernel, const WastefulLine& line,
                                    const std::optional<SharedArray>& array) {
  std::map<std::pair<Index, std::uint32_t>, std::vector<const WarpAccess*>> seen;
  for (const WarpAccess& access : kernel.sample.accesses) {
    if (is_shared(access)) seen[{access.function, access.offset}].push_back(&access);
  }
  std::vector<ArrayUse> uses;
  const auto add = [&](const format::InstructionRecord& each, bool is_faulty) {
    const auto& warps = seen[{each.function, each.offset}];
    for (const WarpAccess* warp : warps) {
      const double times = static_cast<double>(each.executed) / static_cast<double>(warps.size());
      uses.push_back({warp, times, is_faulty});
    }
  };
  std::set<const format::InstructionRecord*> faulty;
  for (const format::InstructionRecord* each : line.instructions) {
    if (each->wavefronts > each->ideal_wavefronts && faulty.insert(each).second) add(*each, true);
  }
  std::pair<std::uint64_t, std::uint64_t> reach(UINT64_MAX, 0);
  for (const ArrayUse& use : uses) {
    const auto [low, high] = extent_of(*use.access);
    reach = {std::min(reach.first, low), std::max(reach.second, high)};
  }
  for (const format::InstructionRecord& each : kernel.sample.instructions) {
    if (each.wavefronts == 0 || faulty.contains(&each)) continue;
    const auto named = array ? shared_array_at(kernel.sources, location_of(each)) : std::nullopt;
    const auto is_within = [&](const WarpAccess* warp) {
      const auto [low, high] = extent_of(*warp);
      return low <= reach.second && high >= reach.first;
    };
    if (named ? named->name == array->name
              : std::ranges::any_of(seen[{each.function, each.offset}], is_within)) {
      add(each, false);
    }
  }
  // Of unrolled code, an even part stands for the whole.
  const std::size_t every = uses.size() / kMostUsesTried + 1;
  std::vector<ArrayUse> kept;
  for (std::size_t at = 0; at < uses.size(); at += every) {
    kept.push_back(uses[at]);
    kept.back().times *= static_cast<double>(every);
  }
  return kept;
}

// 0 if the lanes don't lie in different rows.
std::uint32_t row_bytes_of(const MeasuredKernel& kernel, const Pattern& pattern,
                           const std::optional<SharedArray>& array) {
  const WarpAccess& access = *pattern.example;
  const std::uint32_t declared = array ? array->element_bytes * array->row_elements : 0;
  for (const std::uint32_t gap : regular_gaps(access, kernel.shape.block[0])) {
    if (declared != 0 && gap % declared == 0) return declared;
    if (pattern.kind == PatternKind::kStructField) return gap;
    // Padding less often leaves the accesses along the array free of conflicts.
    if (array && !array->has_rows && kBanks * kBytesInBank % gap == 0 &&
        access.bytes == kBytesInBank)
      return kBanks * kBytesInBank;
    if (declared == 0 && gap >= std::min(kNarrowestPaddedRow * access.bytes, 64U)) return gap;
  }
  return 0;
}

// Random indices send three or four lanes to the busiest bank.
bool is_by_chance(const WastefulLine& line) {
  constexpr double kMostByChance = 4.5;
  if (line.finding.ratio > kMostByChance) return false;
  const std::optional<Pattern>& pattern = line.finding.pattern;
  if (!pattern) return line.instructions.front()->traits.kind == InstructionKind::kAtomic;
  return pattern->kind == PatternKind::kScattered && std::popcount(pattern->example->active) > 8 &&
         !has_regular_step(*pattern->example);
}

std::string without_addresses(const MeasuredKernel& kernel, const WastefulLine& line,
                              std::uint32_t alignment) {
  const std::string_view text = text_at(kernel.sources, line.finding.location);
  if (names_a_member(text))
    return "Give that field an array of its own, or pad the struct to an odd number of words.";
  if (line.instructions.front()->traits.kind == InstructionKind::kAtomic)
    return "Let neighbouring threads update neighbouring elements.";
  // A full warp needs a wavefront for each four bytes of a lane's.
  const std::uint64_t words =
      (line.traffic.ideal - 1) / std::max<std::uint64_t>(line.traffic.requests, 1) + 1;
  const auto width =
      static_cast<std::uint32_t>(std::bit_ceil(std::min<std::uint64_t>(words, 4))) * kBytesInBank;
  alignment = std::max(alignment, width);
  // With all lanes on the same banks, each is in a row of its own.
  if (*line.finding.ratio * width > 0.9 * kBanks * kBytesInBank) {
    return fmt::format(
        "All lanes hit the same bank, as down a column. Make each row of the array {} bytes "
        "longer.",
        alignment);
  }
  return fmt::format(
      "Let neighbouring threads use neighbouring elements. If they are in different rows, lengthen "
      "each by a multiple of {} bytes; how many depends on the lanes' addresses, which were not "
      "seen.",
      alignment);
}

std::string without_rows(const Pattern& pattern) {
  const WarpAccess& access = *pattern.example;
  if (!pattern.stride_bytes) {
    return "No padding helps, as the lanes don't lie in evenly spaced rows. Let neighbouring lanes "
           "use neighbouring elements.";
  }
  if (pattern.kind == PatternKind::kContiguous) {
    return "Most lanes are side by side, and a few read elsewhere, as for a halo. No padding "
           "helps; "
           "keep the halo in the same rows as the rest.";
  }
  if (pattern.varies) {
    return "No one padding suits all these strides. Let neighbouring lanes use neighbouring "
           "elements or, for 4-byte ones, keep element i at i + i / 32.";
  }
  return fmt::format(
      "Let neighbouring lanes use neighbouring pieces of {} bytes: in place of one run of {} "
      "bytes, "
      "give each thread several such pieces, spread along the row.",
      access.bytes, std::abs(*pattern.stride_bytes));
}

std::string padding_in_words(const Pattern& pattern, const std::optional<SharedArray>& array,
                             ArrayLayout layout, std::uint32_t pad) {
  const std::uint32_t row = layout.row_bytes;
  if (pattern.kind == PatternKind::kStructField)
    return fmt::format("Give that field an array of its own, or pad the struct to {} bytes",
                       row + pad);
  const std::string rows = array ? "each row of " + array->name : "each row";
  const std::uint32_t element = array ? array->element_bytes : 0;
  // Lanes can be several rows apart, which looks the same.
  const bool may_be_several =
      row >= 512 && pad > layout.alignment && (!array || array->row_elements == 0);
  const char* doubt =
      may_be_several ? " (if that is several rows, share the padding among them)" : "";
  if (element == 0 || pad % element != 0 || row % element != 0) {
    return fmt::format("Pad {} by {} bytes, from {} to {}{}", rows, pad, format_count(row),
                       format_count(row + pad), doubt);
  }
  if (!array->has_rows) {
    return fmt::format("Pad {} by {} after every {}: keep element i at i + i / {}{}", array->name,
                       counted(pad / element, "element"), row / element, row / element,
                       pad == element ? "" : fmt::format(" * {}", pad / element));
  }
  return fmt::format("Pad {} by {}, from {} to {}{}", rows, counted(pad / element, "element"),
                     format_count(row / element), format_count((row + pad) / element), doubt);
}

std::string swizzle_in_words(std::uint32_t piece) {
  return fmt::format("wherever the array is used, keep {}-byte piece p of row r at p ^ (r % {})",
                     piece, kBanks * kBytesInBank / piece);
}

}  // namespace

std::optional<double> advise_on_conflict(const MeasuredKernel& kernel, WastefulLine& line) {
  Finding& finding = line.finding;
  const bool is_wmma = has_fragments(kernel);
  ArrayLayout layout{.alignment = is_wmma ? kWidestSharedAccess
                                          : std::max(kBytesInBank, widest_copy(kernel))};
  if (is_by_chance(line)) {
    finding.severity = Severity::kNote;
    finding.advice =
        "The indices come from data, or are as irregular, so no padding helps. A small table can "
        "have a copy for each lane, in a bank of its own: table[index][lane].";
    return std::nullopt;
  }
  if (!finding.pattern) {
    finding.advice = without_addresses(kernel, line, layout.alignment);
    return std::nullopt;
  }
  const Pattern& pattern = *finding.pattern;
  const std::optional<SharedArray> array = shared_array_at(kernel.sources, finding.location);
  layout.row_bytes = pattern.varies ? 0 : row_bytes_of(kernel, pattern, array);
  if (layout.row_bytes == 0) {
    finding.advice = without_rows(pattern);
    return std::nullopt;
  }

  const std::vector<ArrayUse> uses = uses_of_array(kernel, line, array);
  for (const ArrayUse& use : uses)
    layout.alignment = std::max<std::uint32_t>(layout.alignment, use.access->bytes);
  if (array) layout.alignment = std::max(layout.alignment, array->element_bytes);
  const std::optional<Relayout> pad = best_padding(uses, layout);
  // wmma works out its own addresses.
  const std::optional<Relayout> best = is_wmma ? std::nullopt : best_swizzle(uses, layout);
  const Relayout* swizzle = best && best->ends_conflict() ? &*best : nullptr;
  const std::string aligned =
      layout.alignment == kWidestSharedAccess ? " Rows must stay a multiple of 16 bytes." : "";

  if (!pad || pad->ratio > 0.75 * *finding.ratio || (swizzle && !pad->ends_conflict())) {
    finding.advice = "No padding ends this." + aligned +
                     (swizzle ? " Swizzle: " + swizzle_in_words(swizzle->bytes) + "."
                              : " Let neighbouring lanes use neighbouring elements of one row.");
    return swizzle ? std::optional(swizzle->saved) : std::nullopt;
  }
  const std::string padding = padding_in_words(pattern, array, layout, pad->bytes);
  if (!pad->ends_conflict()) {
    finding.advice = fmt::format("No padding ends this.{} {}, which leaves {} the wavefronts.",
                                 aligned, padding, format_ratio(pad->ratio));
    return pad->saved;
  }
  finding.pad_bytes = pad->bytes;
  finding.advice = padding + "." + aligned;
  const double grown =
      kernel.launch.static_shared_bytes * (1 + 1.0 * pad->bytes / layout.row_bytes);
  const bool may_not_fit = grown > kMostStaticSharedBytes;
  if (may_not_fit) finding.advice += " Beyond 48 KiB, shared memory must be dynamic.";
  if (swizzle && (may_not_fit || layout.alignment == kWidestSharedAccess))
    finding.advice += " Or swizzle, which takes no room: " + swizzle_in_words(swizzle->bytes) + ".";
  return pad->saved;
}

}  // namespace gprof::analyzer
