#include "analyzer/load/torch/fields.h"

#include <algorithm>
#include <charconv>
#include <span>
#include <utility>

namespace gprof::analyzer::torch {
namespace {

using Key = std::pair<std::string_view, Field>;
using enum Field;

constexpr auto kEventKeys = std::to_array<Key>({{"ph", kPhase},
                                                {"cat", kCategory},
                                                {"name", kName},
                                                {"pid", kPid},
                                                {"tid", kTid},
                                                {"ts", kTime},
                                                {"dur", kDuration},
                                                {"id", kId},
                                                {"args", kArguments}});
constexpr auto kArgumentKeys = std::to_array<Key>({{"name", kGivenName},
                                                   {"correlation", kCorrelation},
                                                   {"External id", kExternalId},
                                                   {"device", kDevice},
                                                   {"context", kContext},
                                                   {"stream", kStream},
                                                   {"graph id", kGraph},
                                                   {"graph node id", kGraphNode},
                                                   {"grid", kGrid},
                                                   {"block", kBlock},
                                                   {"registers per thread", kRegisters},
                                                   {"shared memory", kSharedBytes},
                                                   {"bytes", kBytes},
                                                   {"inDevice", kInDevice},
                                                   {"inContext", kInContext},
                                                   {"fromDevice", kFromDevice},
                                                   {"toDevice", kToDevice},
                                                   {"Call stack", kCallStack},
                                                   {"Input Dims", kInputDims},
                                                   {"Input dims", kInputDims},
                                                   {"Input type", kInputTypes},
                                                   {"Device Type", kDeviceType},
                                                   {"Device Id", kDeviceId},
                                                   {"Total Reserved", kReserved},
                                                   {"Addr", kAddress},
                                                   {"Bytes", kBlockBytes},
                                                   {"Collective name", kCollective},
                                                   {"In msg nelems", kElementsIn},
                                                   {"Out msg nelems", kElementsOut},
                                                   {"dtype", kElementType},
                                                   {"Group size", kGroupSize},
                                                   {"Process Group Name", kGroupName},
                                                   {"Process Group ID", kGroupId},
                                                   {"Process Group Ranks", kGroupRanks},
                                                   {"Seq", kSequence}});
constexpr auto kDeviceKeys = std::to_array<Key>({{"id", kOrdinal},
                                                 {"name", kModel},
                                                 {"totalGlobalMem", kMemory},
                                                 {"computeMajor", kMajor},
                                                 {"computeMinor", kMinor},
                                                 {"numSms", kSms},
                                                 {"warpSize", kWarpSize},
                                                 {"maxThreadsPerBlock", kThreadsPerBlock},
                                                 {"maxThreadsPerMultiprocessor", kThreadsPerSm},
                                                 {"regsPerBlock", kRegistersPerBlock},
                                                 {"regsPerMultiprocessor", kRegistersPerSm},
                                                 {"sharedMemPerBlock", kSharedPerBlock},
                                                 {"sharedMemPerBlockOptin", kSharedOptIn},
                                                 {"sharedMemPerMultiprocessor", kSharedPerSm}});
constexpr auto kTopKeys = std::to_array<Key>({{"traceEvents", kEvents},
                                              {"deviceProperties", kDevices},
                                              {"distributedInfo", kJob},
                                              {"schemaVersion", kSchema},
                                              {"baseTimeNanoseconds", kBaseTime},
                                              {"host_name", kHost},
                                              {"cuda_driver_version", kDriverVersion},
                                              {"cupti_version", kCuptiVersion}});
constexpr auto kJobKeys = std::to_array<Key>({{"rank", kRank}, {"world_size", kWorldSize}});

Field find_key(std::span<const Key> keys, std::string_view key) {
  for (const auto& [name, field] : keys) {
    if (name.size() == key.size() && name[0] == key[0] && name == key) return field;
  }
  return kOther;
}

bool is_decimal_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_decimal_digit));
  text.remove_prefix(digits.size());
  return digits;
}

bool take_letter(std::string_view& text, char letter) {
  if (!text.starts_with(letter)) return false;
  text.remove_prefix(1);
  return true;
}

}  // namespace

Field field_named(Scope scope, std::string_view key) {
  static constexpr std::array<std::span<const Key>, 5> kByScope = {kEventKeys, kArgumentKeys,
                                                                   kDeviceKeys, kTopKeys, kJobKeys};
  return find_key(kByScope[static_cast<std::size_t>(scope)], key);
}

std::optional<std::int64_t> scaled_decimal(std::string_view text, int places) {
  const bool negative = take_letter(text, '-');
  const std::string_view whole = take_digits(text);
  const std::string_view fraction = take_letter(text, '.') ? take_digits(text) : "";
  std::int8_t exponent = 0;
  if (take_letter(text, 'e') || take_letter(text, 'E')) {
    take_letter(text, '+');
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), exponent);
    if (error != std::errc()) return std::nullopt;
    text.remove_prefix(end - text.data());
  }
  if (whole.empty() || !text.empty()) return std::nullopt;

  const auto digit = [&](std::size_t position) {
    if (position < whole.size()) return whole[position] - '0';
    return position - whole.size() < fraction.size() ? fraction[position - whole.size()] - '0' : 0;
  };
  const std::ptrdiff_t kept = std::ssize(whole) + exponent + places;
  std::int64_t value = 0;
  for (std::ptrdiff_t position = 0; position < kept; ++position) {
    if (value >= INT64_MAX / 10) return std::nullopt;
    value = value * 10 + digit(position);
  }
  if (kept >= 0 && digit(kept) >= 5) ++value;
  return negative ? -value : value;
}

std::uint64_t Fields::amount(Field field) const {
  return has(field) ? std::max<std::int64_t>(number(field).value_or(0), 0) : 0;
}

std::uint32_t Fields::small(Field field) const {
  const std::uint64_t value = amount(field);
  return value <= UINT32_MAX ? static_cast<std::uint32_t>(value) : 0;
}

std::string_view take_item(std::string_view& list, char separator) {
  const std::string_view item = list.substr(0, list.find(separator));
  list.remove_prefix(std::min(list.size(), item.size() + 1));
  return item;
}

}  // namespace gprof::analyzer::torch
