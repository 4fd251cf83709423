#include "collector/trial/outputs.h"

#include <fmt/format.h>

#include <algorithm>

#include "collector/format/checksum.h"
#include "collector/trial/agreement.h"

namespace gprof::trial {
namespace {

using Areas = std::vector<const Area*>;

constexpr std::size_t kMostAreasListed = 12;
constexpr std::size_t kMostAreasCleared = 64;
constexpr const char* kStaleOutputs =
    "It could not be checked that the edited kernel writes what was already right before the "
    "launch.\n";

// From the best to the worst.
enum class Likeness { kUnwritten, kIdentical, kRounded, kUnknown, kUnlike };

struct Comparison {
  Likeness likeness = Likeness::kUnwritten;
  std::vector<std::pair<Likeness, std::string>> lines;
};

std::uint64_t fingerprint_of(const store::Bytes& bytes) {
  return format::fingerprint(bytes.data(), bytes.size());
}

std::string describe_difference(const Difference& difference, const Element& element) {
  const auto counted = [&](std::uint64_t count) {
    return fmt::format("{} {}{}", count, element.is_known ? "value" : "byte",
                       count == 1 ? " differs" : "s differ");
  };
  if (difference.elements == 0) return "identical";
  if (difference.beyond_rounding == 0) {
    return fmt::format("{} by at most {:.1e}, relative; {:.0e} is allowed",
                       counted(difference.elements), difference.worst, element.tolerance);
  }
  std::string first =
      fmt::format("{}, first at [{}]", counted(difference.beyond_rounding), difference.first);
  if (!element.is_known) return first + "; if that may be rounding, give --type";
  if (element.number == nullptr) return first;
  return fmt::format("{}: {:.9g} became {:.9g}. The worst is {:.1e}, relative; {:.0e} is allowed",
                     first, difference.expected, difference.found, difference.worst,
                     element.tolerance);
}

Verdict verdict_of(Comparison comparison) {
  constexpr auto kHeadlines = std::to_array<std::pair<Outcome, const char*>>({
      {kNotCompared, "Outputs were not compared: the kept launch changes no memory."},
      {kAgrees, "Outputs agree: they are identical."},
      {kAgrees, "Outputs agree, within rounding."},
      {kNotCompared, "Outputs could not all be compared."},
      {kDiffers, "Outputs DIFFER."},
  });
  const auto [outcome, headline] = kHeadlines[static_cast<std::size_t>(comparison.likeness)];
  Verdict verdict{outcome, true, std::string(headline) + '\n'};
  auto& lines = comparison.lines;
  std::ranges::stable_sort(lines, std::greater(), [](const auto& line) { return line.first; });
  for (std::size_t i = 0; i < std::min(lines.size(), kMostAreasListed); ++i)
    verdict.text += "  " + lines[i].second + '\n';
  if (lines.size() > kMostAreasListed)
    verdict.text += fmt::format("  and {} more\n", lines.size() - kMostAreasListed);
  return verdict;
}

class OutputComparer {
 public:
  OutputComparer(Bench& bench, const Options& options, double limit_seconds,
                 const std::function<void(const Verdict&)>& save)
      : bench_(bench), options_(options), limit_seconds_(limit_seconds), save_(save) {}

  // A launch that repeats finds its own earlier results in place, and a kernel that writes nothing
  // would agree with it. So both run once more, with those results cleared.
  void compare_all() {
    const Comparison as_kept = compare_from({});
    if (as_kept.likeness >= Likeness::kUnknown) return save_(verdict_of(as_kept));
    settled_ = verdict_of({Likeness::kUnknown, as_kept.lines});
    settled_->text += kStaleOutputs;
    save_(*settled_);
    const Areas cleared = find_rewritten_areas();
    const Comparison fresh = cleared.empty() ? as_kept : compare_from(cleared);
    Verdict verdict = verdict_of(fresh.likeness >= as_kept.likeness ? fresh : as_kept);
    const auto is_surface = [](const store::Texture& each) { return each.sampler.empty(); };
    if (std::ranges::any_of(bench_.capture().textures, is_surface)) {
      verdict.text += "Surfaces were not compared.\n";
      if (verdict.outcome == kAgrees) verdict.outcome = kNotCompared;
    }
    save_(verdict);
  }

 private:
  void run(Version version) {
    const bool is_kept = version == Version::kKept;
    const auto save_failure = [&](const std::string& what) {
      save_(settled_.value_or(
          Verdict{is_kept ? kCannotRun : kDiffers, false,
                  fmt::format("The {} kernel {}.\n", is_kept ? "kept" : "edited", what)}));
    };
    save_failure(fmt::format("did not end within {:.3g} s; --limit allows more", limit_seconds_));
    try {
      bench_.run(version);
    } catch (const cuda::Error& error) {
      const CUresult result = error.driver_result();
      save_failure(cuda::is_kernel_fault(result)
                       ? "faulted with " + cuda::name_of(result)
                       : "can't be launched with this grid, block and shared memory: " +
                             cuda::name_of(result));
      throw;
    }
    save_(settled_.value_or(Verdict{.text = "The comparison was ended half-way.\n"}));
  }

  [[nodiscard]] Element element_in(const Area& area) const {
    Element element = element_of(area.type);
    if (!element.is_known) element = element_of(options_.type);
    if (element.number != nullptr && options_.tolerance) element.tolerance = *options_.tolerance;
    return element;
  }

  Comparison compare_from(const Areas& cleared) {
    std::map<const Area*, std::uint64_t> inputs;
    bench_.prepare(Version::kKept, cleared);
    for (const Area& area : bench_.areas())
      inputs[&area] = fingerprint_of(bench_.read(area, Version::kKept));
    run(Version::kKept);
    for (const Area& area : bench_.areas()) expected_[&area] = bench_.read(area, Version::kKept);

    bench_.prepare(Version::kEdited, cleared);
    run(Version::kEdited);
    std::map<const Area*, Difference> written;
    for (const Area& area : bench_.areas()) {
      const Difference difference =
          area.edited != 0 ? difference_in(area, Version::kEdited) : Difference{};
      if (difference.elements > 0 || fingerprint_of(expected_[&area]) != inputs[&area])
        written[&area] = difference;
    }

    const auto is_unlike = [](const auto& entry) { return entry.second.beyond_rounding > 0; };
    if (std::ranges::any_of(written, is_unlike)) {
      bench_.prepare(Version::kKept, cleared);
      run(Version::kKept);
    }
    Comparison comparison;
    for (const auto& [area, difference] : written) {
      Likeness likeness = difference.elements > 0 ? Likeness::kRounded : Likeness::kIdentical;
      std::string text = describe_difference(difference, element_in(*area));
      if (difference.beyond_rounding > 0) likeness = Likeness::kUnlike;
      if (area->edited == 0) {
        likeness = Likeness::kUnknown;
        text = "the edited file has none of that name and size";
      } else if (likeness == Likeness::kUnlike &&
                 difference_in(*area, Version::kKept).beyond_rounding > 0) {
        likeness = Likeness::kUnknown;
        text = "the kept kernel's own results differ from run to run" +
               std::string(element_in(*area).is_known ? "" : "; if by rounding, give --type");
      }
      comparison.likeness = std::max(comparison.likeness, likeness);
      comparison.lines.emplace_back(
          likeness, fmt::format("{}{}: {}", area->name,
                                area->type.empty() ? "" : " (" + area->type + ")", text));
    }
    return comparison;
  }

  Difference difference_in(const Area& area, Version version) {
    return compare(expected_[&area], bench_.read(area, version), element_in(area));
  }

  Areas find_rewritten_areas() {
    Areas rewritten;
    std::size_t tried = 0;
    for (const Area& area : bench_.areas()) {
      if (area.type.ends_with("const*") || holds_pointers(expected_[&area])) continue;
      if (++tried > kMostAreasCleared) throw Refusal("it has too many arrays");
      bench_.prepare(Version::kKept, {&area});
      run(Version::kKept);
      if (is_rewritten(expected_[&area], bench_.read(area, Version::kKept), element_in(area)))
        rewritten.push_back(&area);
    }
    return rewritten;
  }

  // Clearing those would make the kernel fault.
  [[nodiscard]] bool holds_pointers(const store::Bytes& bytes) const {
    constexpr std::size_t kBytesLookedAt = 4096;
    for (std::size_t at = 0; at + 8 <= std::min(bytes.size(), kBytesLookedAt); at += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, &bytes[at], sizeof word);
      for (const store::Region& region : bench_.capture().regions) {
        if (word - region.address < region.contents.bytes) return true;
      }
    }
    return false;
  }

  Bench& bench_;
  const Options& options_;
  const double limit_seconds_;
  const std::function<void(const Verdict&)>& save_;
  std::map<const Area*, store::Bytes> expected_;
  std::optional<Verdict> settled_;  // once both have run on the memory as it was kept
};

}  // namespace

void compare_outputs(Bench& bench, const Options& options, double limit_seconds,
                     const std::function<void(const Verdict&)>& save) {
  OutputComparer(bench, options, limit_seconds, save).compare_all();
}

}  // namespace gprof::trial
