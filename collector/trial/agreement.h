// Whether two arrays hold the same values, but for rounding. CUDA is not here.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace gprof::trial {

struct Element {
  std::size_t bytes = 1;
  double (*number)(const std::byte*) = nullptr;  // null unless it is floating-point
  double tolerance = 0;
  bool is_known = false;
};

std::vector<std::string> floating_type_names();

// For a parameter such as "float4 const*", or one of the names above. Others are taken as bytes.
Element element_of(const std::string& type);

struct Difference {
  std::uint64_t elements = 0;  // that differ at all
  std::uint64_t beyond_rounding = 0;
  std::uint64_t first = 0;  // the index of the first of those
  double worst = 0;         // relative; only for floating-point elements
  double expected = 0;      // these two: at `first`, and likewise
  double found = 0;
};

using Memory = std::span<const std::byte>;

// Each difference is taken relative to the expected value, or to a typical one where that is
// larger, since a sum that cancels keeps the rounding errors of its terms. Both must be of one
// size.
Difference compare(Memory expected, Memory found, const Element& element);

// Whether a launch that started from zeros there wrote some of `usual` again, and nothing else.
bool is_rewritten(Memory usual, Memory from_zeros, const Element& element);

}  // namespace gprof::trial
