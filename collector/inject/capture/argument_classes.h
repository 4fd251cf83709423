// Sorts the launches of one kernel and shape into classes, by their scalar arguments.
//
// Pointers count only by their alignment. Scalars that change at every launch, such as a step
// number, are left out once that has shown.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace gprof::inject {

struct LaunchClass;

enum class WordKind {
  kScalar,
  kDevicePointer,
  kHostPointer,
  kHalfScalar,  // an int, and padding that holds the upper half of an old address
};

class ArgumentClasses {
 public:
  using Words = std::span<const std::uint64_t>;

  struct Entry {
    std::vector<std::uint64_t> masks;  // the bits of each word that count
    std::vector<std::uint64_t> values;
    std::uint64_t launches = 1;
    LaunchClass* launch_class = nullptr;  // for the caller
  };

  // Every launch passes here. Null if it is the first of its class.
  Entry* find(Words words);
  // The entry stays valid until the next call.
  Entry& add(Words words, const std::function<WordKind(std::uint64_t)>& kind_of);

  [[nodiscard]] bool some_vary() const { return !varying_.empty(); }

 private:
  void leave_out_varying(const std::vector<const Entry*>& entries);

  std::vector<Entry> entries_;
  std::size_t latest_ = 0;
  std::vector<std::uint64_t> varying_;  // bits of each word
};

}  // namespace gprof::inject
