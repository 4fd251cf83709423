#include "collector/trial/agreement.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <string_view>

namespace gprof::trial {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::size_t kMostSampled = 1 << 16;
constexpr std::size_t kStretchBytes = 4096;

template <class T>
T load(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <class T>
double number_in(const std::byte* bytes) {
  return load<T>(bytes);
}

double bfloat_in(const std::byte* bytes) {
  return std::bit_cast<float>(std::uint32_t{load<std::uint16_t>(bytes)} << 16);
}

double half_in(const std::byte* bytes) {
  const unsigned bits = load<std::uint16_t>(bytes);
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const unsigned fraction = bits & 1023;
  double size = std::ldexp(fraction + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
  if (exponent == 31) size = fraction == 0 ? kInfinity : std::nan("");
  return bits >> 15 != 0 ? -size : size;
}

// The tolerances leave room for adding up in another order, and none for a lower precision.
constexpr Element kDouble{8, number_in<double>, 1e-10, true};
constexpr Element kFloat{4, number_in<float>, 1e-4, true};
constexpr Element kHalf{2, half_in, 4e-3, true};
constexpr Element kBfloat{2, bfloat_in, 3e-2, true};

constexpr Element integer_of(std::size_t bytes) {
  return {.bytes = bytes, .is_known = true};
}

constexpr auto kElements = std::to_array<std::pair<std::string_view, Element>>({
    {"double", kDouble},      {"c10::complex<double>", kDouble},
    {"float", kFloat},        {"c10::complex<float>", kFloat},
    {"half", kHalf},          {"__half", kHalf},
    {"c10::Half", kHalf},     {"cutlass::half_t", kHalf},
    {"bfloat", kBfloat},      {"__nv_bfloat", kBfloat},
    {"c10::BFloat", kBfloat}, {"cutlass::bfloat16_t", kBfloat},
    {"long", integer_of(8)},  {"long long", integer_of(8)},
    {"int", integer_of(4)},   {"uint", integer_of(4)},
    {"short", integer_of(2)}, {"char", integer_of(1)},
    {"uchar", integer_of(1)}, {"bool", integer_of(1)},
});

// Calls `visit` with the offset of each element whose bytes differ. The last may be a part of one.
template <class Visit>
void for_each_unequal(Memory one, Memory other, std::size_t bytes, const Visit& visit) {
  const auto differ = [&](std::size_t at, std::size_t count) {
    return std::memcmp(&one[at], &other[at], std::min(count, one.size() - at)) != 0;
  };
  for (std::size_t start = 0; start < one.size(); start += kStretchBytes) {
    if (!differ(start, kStretchBytes)) continue;
    for (std::size_t at = start; at < std::min(start + kStretchBytes, one.size()); at += bytes) {
      if (differ(at, bytes)) visit(at);
    }
  }
}

// Of the elements that differ: the others may be unrelated data, which shares their allocation.
double typical_size(Memory expected, Memory found, const Element& element) {
  std::vector<double> sizes;
  for_each_unequal(expected, found, element.bytes, [&](std::size_t at) {
    if (sizes.size() == kMostSampled || at + element.bytes > expected.size()) return;
    const double size = std::abs(element.number(&expected[at]));
    if (std::isfinite(size)) sizes.push_back(size);
  });
  if (sizes.empty()) return 0;
  const auto middle = sizes.begin() + (std::ssize(sizes) - 1) / 2;
  std::ranges::nth_element(sizes, middle);
  return *middle;
}

double relative_error(double expected, double found, double typical) {
  if (expected == found || (std::isnan(expected) && std::isnan(found))) return 0;
  if (!std::isfinite(expected) || !std::isfinite(found)) return kInfinity;
  return std::abs(expected - found) / std::max(std::abs(expected), typical);
}

}  // namespace

std::vector<std::string> floating_type_names() {
  return {"float", "double", "half", "bfloat16"};
}

Element element_of(const std::string& type) {
  std::string_view name = type;
  for (const std::string_view end : {"*", " volatile", " const"}) {
    if (name.ends_with(end)) name.remove_suffix(end.size());
  }
  for (const std::string_view sign : {"unsigned ", "signed "}) {
    if (name.starts_with(sign)) name.remove_prefix(sign.size());
  }
  name = name.substr(0, name.find_last_not_of("0123456789") + 1);  // float4 holds floats
  const auto* known = std::ranges::find(kElements, name, [](auto& each) { return each.first; });
  return known != kElements.end() ? known->second : Element{};
}

Difference compare(Memory expected, Memory found, const Element& element) {
  const double typical = element.number != nullptr ? typical_size(expected, found, element) : 0;
  Difference difference;
  for_each_unequal(expected, found, element.bytes, [&](std::size_t at) {
    ++difference.elements;
    const bool is_number = element.number != nullptr && at + element.bytes <= expected.size();
    const double wanted = is_number ? element.number(&expected[at]) : 0;
    const double got = is_number ? element.number(&found[at]) : 0;
    const double error = is_number ? relative_error(wanted, got, typical) : kInfinity;
    difference.worst = std::max(difference.worst, error);
    if (error <= element.tolerance || ++difference.beyond_rounding > 1) return;
    difference.first = at / element.bytes;
    difference.expected = wanted;
    difference.found = got;
  });
  return difference;
}

bool is_rewritten(Memory usual, Memory from_zeros, const Element& element) {
  const auto is_zero = [](Memory bytes) {
    return std::ranges::all_of(bytes, [](std::byte each) { return each == std::byte{0}; });
  };
  if (is_zero(from_zeros)) return false;
  std::vector<std::byte> filled(from_zeros.begin(), from_zeros.end());
  for_each_unequal(usual, from_zeros, element.bytes, [&](std::size_t at) {
    const std::size_t count = std::min(element.bytes, usual.size() - at);
    if (is_zero(from_zeros.subspan(at, count))) std::memcpy(&filled[at], &usual[at], count);
  });
  return compare(usual, filled, element).beyond_rounding == 0;
}

}  // namespace gprof::trial
