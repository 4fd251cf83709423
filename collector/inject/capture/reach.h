// The allocations that some pointers lead into.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

namespace gprof::inject {

struct Allocation {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  bool on_host = false;
  bool managed = false;
  std::set<std::uint64_t> pointed_to;  // offsets; only the first few
};

// With a size of 0 if the address is not CUDA's, or nothing is mapped there.
Allocation allocation_at(std::uint64_t address);

class Reach {
 public:
  // Memory of which nothing needs to be read.
  void exclude(std::uint64_t address, std::uint64_t bytes);

  // True if the word points into an allocation.
  bool add(std::uint64_t word);
  // A packed structure can have a pointer at any multiple of 4.
  void add_arguments(std::span<const std::byte> bytes);

  // Any number of threads may call this while none calls the others.
  [[nodiscard]] bool holds(std::uint64_t address) const;

  // Those that were added since the last call. They stay valid.
  std::vector<const Allocation*> take_new() { return std::exchange(new_, {}); }

 private:
  std::map<std::uint64_t, Allocation> by_end_;
  std::vector<const Allocation*> new_;
};

}  // namespace gprof::inject
