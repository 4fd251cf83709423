// The figures that a comparison can judge, and how much each may grow.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>

#include "analyzer/present/value.h"

namespace gprof::analyzer::compare {

// A comparison can't be made. The message is for the user.
class CompareError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Figure {
  std::string_view id;  // stable: in JSON, in options and in the file of accepted changes
  std::string_view words;
  Unit unit = Unit::kCount;
  std::string_view default_limit;  // as a user would write it
};

inline constexpr Figure kTime{"time", "time", Unit::kDuration, "5%"};
inline constexpr Figure kTotalTime{"total-time", "time of kernels", Unit::kDuration, "5%"};
inline constexpr Figure kLaunches{"launches", "launches", Unit::kCount, "0"};
inline constexpr Figure kRegisters{"registers", "registers a thread", Unit::kCount, "0"};
inline constexpr Figure kLocalBytes{"local-bytes", "local memory a thread", Unit::kBytes, "0"};
inline constexpr Figure kLocalAccesses{"local-accesses", "local accesses", Unit::kCount, "5%"};
inline constexpr Figure kSectors{"sectors", "sectors over ideal", Unit::kRatio, "5%"};
inline constexpr Figure kWavefronts{"wavefronts", "wavefronts over ideal", Unit::kRatio, "5%"};
inline constexpr Figure kInstructions{"instructions", "instructions", Unit::kCount, "off"};
inline constexpr Figure kSharedMemory{"shared-memory", "shared memory a block", Unit::kBytes,
                                      "off"};
inline constexpr Figure kCopies{"copies", "copies", Unit::kCount, "off"};
inline constexpr Figure kCopyBytes{"copy-bytes", "bytes copied", Unit::kBytes, "off"};
inline constexpr Figure kCopyTime{"copy-time", "time of copies", Unit::kDuration, "5%"};
inline constexpr Figure kBusyTime{"busy-time", "busy time of the GPUs", Unit::kDuration, "5%"};
inline constexpr Figure kSpan{"span", "time from first GPU work to last", Unit::kDuration, "5%"};
inline constexpr Figure kStepTime{"step-time", "time of a steady step", Unit::kDuration, "off"};
inline constexpr Figure kPeakMemory{"peak-memory", "peak device memory", Unit::kBytes, "off"};
inline constexpr Figure kRunTime{"run-time", "time of the run", Unit::kDuration, "off"};

inline constexpr std::array kFigures = {
    &kTime,     &kTotalTime,  &kLaunches,     &kRegisters,    &kLocalBytes, &kLocalAccesses,
    &kSectors,  &kWavefronts, &kInstructions, &kSharedMemory, &kCopies,     &kCopyBytes,
    &kCopyTime, &kBusyTime,   &kSpan,         &kPeakMemory,   &kRunTime,    &kStepTime};

// Shown when it changes, and never judged.
inline constexpr Figure kOccupancy{"occupancy", "theoretical occupancy", Unit::kShare, "off"};

struct Limit {
  double amount = 0;  // a share of the old value, or in the figure's unit
  bool relative = false;
  std::string text;

  [[nodiscard]] double allowance(double before) const {
    return relative ? amount * before : amount;
  }
};

// Which gained warnings are regressions.
enum class GatedFindings : std::uint8_t { kOff, kKernels, kAll };

class Limits {
 public:
  Limits();  // the defaults

  // "5%", "off", or an amount: "8", and for a time "20us". Throws CompareError.
  void set(const Figure& figure, std::string_view text);

  // Nothing if the figure is not judged. With both times of kernels off, as for a GPU that is
  // shared, so is every other time that was not set.
  [[nodiscard]] std::optional<Limit> of(const Figure& figure) const;

  GatedFindings findings = GatedFindings::kKernels;

 private:
  std::map<std::string_view, Limit> limits_;
  std::set<std::string_view> chosen_;
};

}  // namespace gprof::analyzer::compare
