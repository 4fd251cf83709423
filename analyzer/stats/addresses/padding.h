// Works out the padding or swizzle that ends a bank conflict, by trying each on the lanes'
// addresses.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/stats/addresses/pattern.h"

namespace gprof::analyzer {

// One warp's access to the array, and how many like it the launch makes.
struct ArrayUse {
  const WarpAccess* access = nullptr;
  double times = 0;
  bool is_faulty = false;  // it is of the line to mend
};

struct ArrayLayout {
  std::uint32_t row_bytes = 0;
  std::uint32_t alignment = 0;  // in bytes, that each row must keep
};

struct Relayout {
  std::uint32_t bytes = 0;  // added to each row, or in each piece that a swizzle moves
  double ratio = 1;         // that the faulty line is left with: wavefronts over the fewest
  double saved = 0;         // wavefronts, less those that it adds to the array's other uses

  [[nodiscard]] bool ends_conflict() const { return ratio < 1.1; }
};

// Whether the addresses change in step with any bit of the lane's number, as random ones don't.
bool has_regular_step(const WarpAccess& access);

// The distances at which the lanes' addresses skip some bytes in step, least first. A row is one of
// them. `block_width` is blockDim.x.
std::vector<std::uint32_t> regular_gaps(const WarpAccess& access, std::uint32_t block_width);

// The one that saves most, and the least of those. Nothing if none saves any.
std::optional<Relayout> best_padding(const std::vector<ArrayUse>& uses, ArrayLayout layout);

// Likewise, of those that XOR the number of each piece in a row with the row's own.
std::optional<Relayout> best_swizzle(const std::vector<ArrayUse>& uses, ArrayLayout layout);

}  // namespace gprof::analyzer
