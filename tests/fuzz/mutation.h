// What the mutators share.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <random>
#include <string>
#include <string_view>

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* bytes, std::size_t size, std::size_t room);
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size,
                                               std::size_t room, unsigned seed);

namespace gprof::testing {

using Random = std::mt19937_64;

template <class Choices>
auto& pick(Choices& choices, Random& random) {
  return choices[random() % choices.size()];
}

// Small, or beside a power of two, where sums and products overflow.
inline std::uint64_t edge_number(Random& random) {
  constexpr std::array kBits = {8, 16, 31, 32, 53, 62, 63};
  if (random() % 2 == 0) return random() % 5 - 1;
  const std::uint64_t bits = random() % 2 == 0 ? pick(kBits, random) : random() % 64;
  return (std::uint64_t{1} << bits) + random() % 3 - 1;
}

// With libFuzzer's own mutations.
inline void mutate_bytes(std::string& bytes) {
  constexpr std::size_t kGrowth = 64;
  const std::size_t size = bytes.size();
  bytes.resize(size + kGrowth);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(bytes.data()), size, bytes.size()));
}

// Swaps one of the numbers in a text for an extreme one.
inline void mutate_number(std::string& text, Random& random) {
  constexpr std::array kOdd = {"0", "-1", "1e308", "-1e308", "1e-320", "9e15", "0.5", "null"};
  const std::size_t at = text.find_first_of("0123456789", random() % (text.size() + 1));
  if (at == std::string::npos) return;
  const std::size_t start = text.find_last_not_of("0123456789.", at) + 1;
  text.replace(start, text.find_first_not_of("0123456789.", at) - start,
               random() % 4 == 0 ? pick(kOdd, random) : std::to_string(edge_number(random)));
}

// Returns the size, as a mutator must.
inline std::size_t hand_back(std::string_view mutant, std::uint8_t* bytes, std::size_t room) {
  const std::size_t size = std::min(mutant.size(), room);
  std::memcpy(bytes, mutant.data(), size);
  return size;
}

}  // namespace gprof::testing
