// Gives the program's allocations the addresses that they had, so that every pointer still holds.
#pragma once

#include <cstdint>
#include <map>
#include <stdexcept>
#include <vector>

#include "collector/cuda/api.h"
#include "collector/store/capture.h"

namespace gprof::replay {

// Another process may have better luck.
class AddressTaken : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Where kernels can reach ordinary host memory, a pointer to the program's must find nothing here.
// Throws AddressTaken.
void require_distance(const store::Landmarks& program, std::uint32_t device);

// Make it before anything else is allocated. Throws cuda::Error.
class AddressSpace {
 public:
  AddressSpace(std::uint32_t device, const std::vector<store::Capture>& captures);

  // What is mapped stays so while there is room. Also throws AddressTaken.
  void map(const std::vector<store::Region>& regions);
  // As far as it can, for kernels that read a little out of bounds and got away with it.
  void map_margins(const std::vector<store::Region>& regions);
  // The GPU must be idle.
  void unmap_all();
  [[nodiscard]] std::uint64_t mapped_bytes() const { return mapped_bytes_; }

 private:
  struct Mapping {
    std::uint64_t start = 0;
    bool on_host = false;
  };

  void reserve(std::uint64_t start, std::uint64_t end);
  [[nodiscard]] bool is_reserved(std::uint64_t start, std::uint64_t end) const;
  bool try_to_map(const store::Region& region, bool may_fold = false);
  bool map_gap(std::uint64_t start, std::uint64_t end, bool on_host, bool folded);

  std::uint32_t device_;
  std::size_t granularity_ = 0;
  std::map<std::uint64_t, std::uint64_t> reserved_;  // their starts, by their ends
  std::map<std::uint64_t, Mapping> mappings_;        // likewise
  std::uint64_t mapped_bytes_ = 0;
  bool has_folded_ = false;
};

}  // namespace gprof::replay
