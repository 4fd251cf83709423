// What a GPU's counters said while the program ran. The rules of records.h hold here too.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>

namespace gprof::format {

// Append only.
enum class LiveFigure : std::uint8_t {
  // Shares of a peak.
  kSms,
  kOccupancy,  // of all SMs' warps, also while they are idle
  kTensor,
  kFp64,
  kIssue,
  kL1,
  kL2,
  kDram,
  // Bytes.
  kDramRead,
  kDramWritten,
  kPcie,  // these two in both directions
  kNvlink,
};
inline constexpr std::size_t kLiveShares = 8;
inline constexpr std::size_t kLiveFigures = 12;

constexpr bool is_share(LiveFigure figure) {
  return static_cast<std::size_t>(figure) < kLiveShares;
}

// It is of the whole GPU, whichever processes use it.
struct LiveSampleRecord {
  static constexpr std::uint32_t kFine = 1;      // from a burst of PM sampling, and not from NVML
  static constexpr std::uint32_t kSwitched = 2;  // the GPU turned from one context to another
  static constexpr double kWholeShare = 250;
  static constexpr double kBytesInUnit = 1024;

  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::array<std::uint32_t, kLiveFigures - kLiveShares> kibibytes{};
  std::array<std::uint8_t, kLiveShares> shares{};
  std::uint16_t known = 0;  // a bit for each LiveFigure
  std::uint16_t device = 0;
  std::uint32_t flags = 0;

  // A share from 0 to 1, or bytes.
  [[nodiscard]] std::optional<double> get(LiveFigure figure) const {
    const auto at = static_cast<std::size_t>(figure);
    if ((known >> at & 1) == 0) return std::nullopt;
    return at < kLiveShares ? std::min(shares[at] / kWholeShare, 1.0)
                            : kibibytes[at - kLiveShares] * kBytesInUnit;
  }

  void set(LiveFigure figure, double value) {
    const auto at = static_cast<std::size_t>(figure);
    if (!(value >= 0 && value / kBytesInUnit < UINT32_MAX)) return;
    known |= 1U << at;
    if (at < kLiveShares) {
      shares[at] = static_cast<std::uint8_t>(std::lround(std::min(value, 1.0) * kWholeShare));
    } else {
      kibibytes[at - kLiveShares] = static_cast<std::uint32_t>(std::llround(value / kBytesInUnit));
    }
  }
};

}  // namespace gprof::format
