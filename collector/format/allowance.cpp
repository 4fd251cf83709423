#include "collector/format/allowance.h"

#include <algorithm>
#include <array>
#include <string>

#include "collector/format/error.h"

namespace gprof::format {
namespace {

constexpr std::uint64_t kBytesForAnEntry = 64;

template <class Content>
constexpr std::size_t kWidthInMemory = 0;
template <class Record>
constexpr std::size_t kWidthInMemory<std::vector<Record>> = sizeof(Record);

template <class... Contents>
constexpr auto widths_in_memory(const std::variant<Contents...>* /*kinds*/) {
  return std::array{kWidthInMemory<Contents>...};
}

}  // namespace

void Allowance::spend_on_bytes(const Chunk& chunk) {
  constexpr std::array kWidths = widths_in_memory(static_cast<const Payload*>(nullptr));
  if (chunk.kind >= kWidths.size()) return;  // it is never decompressed
  // Records that are stored narrower than ours are widened.
  const std::uint64_t records =
      chunk.record_bytes == 0 ? 0 : chunk.plain_bytes / chunk.record_bytes;
  spend(std::max<std::uint64_t>(chunk.plain_bytes, records * kWidths[chunk.kind]));
}

void Allowance::spend_on_entries(std::uint64_t entries) {
  spend(entries * kBytesForAnEntry);
}

void Allowance::spend(std::uint64_t bytes) {
  if (bytes > left_) {
    throw LimitError(trace_.string() + " expands to over " + std::to_string(kFreeBytes >> 20) +
                     " MiB plus " + std::to_string(kMostExpansion) +
                     " times its size, the limit for a trace");
  }
  left_ -= bytes;
}

}  // namespace gprof::format
