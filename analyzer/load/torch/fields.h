// The values that are read from one JSON object of torch.profiler's: an event with its arguments, a
// device, or the top level.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gprof::analyzer::torch {

// clang-format off
enum class Field : std::uint8_t {
  // Of an event.
  kPhase, kCategory, kName, kPid, kTid, kTime, kDuration, kId, kArguments,
  // Of its arguments.
  kGivenName, kCorrelation, kExternalId, kDevice, kContext, kStream, kGraph, kGraphNode,
  kGrid, kBlock, kRegisters, kSharedBytes, kBytes, kInDevice, kInContext, kFromDevice, kToDevice,
  kCallStack, kInputDims, kInputTypes, kDeviceType, kDeviceId, kReserved, kAddress,
  kBlockBytes,
  kCollective, kElementsIn, kElementsOut, kElementType, kGroupSize, kGroupName, kGroupId,
  kGroupRanks, kSequence,
  // Of a device.
  kOrdinal, kModel, kMemory, kMajor, kMinor, kSms, kWarpSize, kThreadsPerBlock, kThreadsPerSm,
  kRegistersPerBlock, kRegistersPerSm, kSharedPerBlock, kSharedOptIn, kSharedPerSm,
  // Of the top level.
  kEvents, kDevices, kJob, kSchema, kBaseTime, kHost, kDriverVersion, kCuptiVersion,
  // Of the job.
  kRank, kWorldSize,
  kOther,
};
// clang-format on

enum class Scope : std::uint8_t { kEvent, kArguments, kDevice, kTop, kJob };

Field field_named(Scope scope, std::string_view key);

// A decimal number times 10 to the power of `places`, to the nearest whole one. A double would lose
// the nanoseconds of a time of day. Nothing if it is no number, or too large.
std::optional<std::int64_t> scaled_decimal(std::string_view text, int places);

// Each value is kept as text. The items of a list are each followed by a comma, and the lists in it
// by a semicolon.
class Fields {
 public:
  [[nodiscard]] bool has(Field field) const { return present_[position(field)]; }
  [[nodiscard]] std::string_view text(Field field) const {
    return has(field) ? texts_[position(field)] : std::string_view();
  }
  [[nodiscard]] std::optional<std::int64_t> number(Field field) const {
    return scaled_decimal(text(field), 0);
  }
  // 0 if it is absent, negative or too large.
  [[nodiscard]] std::uint64_t amount(Field field) const;
  [[nodiscard]] std::uint32_t small(Field field) const;

  void clear() { present_.reset(); }
  // Empties it, to be filled.
  std::string& open(Field field) {
    present_[position(field)] = true;
    texts_[position(field)].clear();
    return texts_[position(field)];
  }

 private:
  static constexpr auto kCount = static_cast<std::size_t>(Field::kOther);
  static std::size_t position(Field field) { return static_cast<std::size_t>(field); }

  std::bitset<kCount> present_;
  std::array<std::string, kCount> texts_;
};

// Takes what comes before the first `separator`, or all there is, off the front of `list`.
std::string_view take_item(std::string_view& list, char separator);

}  // namespace gprof::analyzer::torch
