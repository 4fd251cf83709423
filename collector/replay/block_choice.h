// Which blocks of a long kernel run under the patches.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>

namespace gprof::replay {

struct BlockChoice {
  std::uint64_t stride = 1;
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

// About `wanted` of `all`, evenly spread; all if that is 0. The stride shares no factor with the
// grid's size, or the same few columns would come in every row.
inline BlockChoice choose_blocks(std::uint64_t all, std::uint64_t wanted) {
  if (wanted == 0 || wanted > all / 2) return {1, 0, all};
  std::uint64_t stride = all / wanted;
  while (std::gcd(stride, all) != 1) ++stride;
  const std::uint64_t first = stride / 2;
  return {stride, first, (all - first + stride - 1) / stride};
}

}  // namespace gprof::replay
