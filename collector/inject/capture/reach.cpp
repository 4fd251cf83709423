#include "collector/inject/capture/reach.h"

#include <array>
#include <cstring>

#include "collector/cuda/api.h"

namespace gprof::inject {
namespace {

constexpr std::uint64_t kLowestAddress = 1 << 20;
constexpr int kAddressBits = 57;
constexpr std::size_t kMostPlacesPointedTo = 256;

struct PointerFacts {
  std::uint64_t start = 0;
  std::uint64_t bytes = 0;
  std::uint64_t mapping_start = 0;
  std::uint64_t mapping_bytes = 0;
  unsigned memory_type = 0;  // 0 if it is not CUDA's
  unsigned managed = 0;

  [[nodiscard]] std::uint64_t mapping_end() const { return mapping_start + mapping_bytes; }
  [[nodiscard]] bool is_mapped() const { return memory_type != 0 && mapping_bytes != 0; }
};

PointerFacts facts_of(std::uint64_t address) {
  std::array names = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,  CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                      CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR, CU_POINTER_ATTRIBUTE_MAPPING_SIZE,
                      CU_POINTER_ATTRIBUTE_MEMORY_TYPE,       CU_POINTER_ATTRIBUTE_IS_MANAGED};
  PointerFacts facts;
  std::array<void*, names.size()> places = {&facts.start,         &facts.bytes,
                                            &facts.mapping_start, &facts.mapping_bytes,
                                            &facts.memory_type,   &facts.managed};
  const CUresult result =
      cuda::api().cuPointerGetAttributes(names.size(), names.data(), places.data(), address);
  return result == CUDA_SUCCESS ? facts : PointerFacts{};
}

}  // namespace

// Where the program maps memory itself, the range is all that it has reserved. The allocation is
// then the stretch around the address that has no hole.
Allocation allocation_at(std::uint64_t address) {
  const PointerFacts facts = facts_of(address);
  if (!facts.is_mapped()) return {};
  std::uint64_t start = facts.mapping_start;
  std::uint64_t end = facts.mapping_end();
  for (PointerFacts next; start > facts.start && (next = facts_of(start - 1)).is_mapped();) {
    start = next.mapping_start;
  }
  for (PointerFacts next; end < facts.start + facts.bytes && (next = facts_of(end)).is_mapped();) {
    end = next.mapping_end();
  }
  start = std::max(start, facts.start);
  end = std::min(end, facts.start + facts.bytes);
  if (address < start || address >= end) return {};
  return {start, end - start, facts.memory_type == CU_MEMORYTYPE_HOST && facts.managed == 0,
          facts.managed != 0};
}

void Reach::exclude(std::uint64_t address, std::uint64_t bytes) {
  by_end_[address + bytes] = {address, bytes};
}

bool Reach::add(std::uint64_t word) {
  if (word < kLowestAddress || word >> kAddressBits != 0) return false;
  if (!holds(word)) {
    const Allocation found = allocation_at(word);
    // The end of a range may be all that a kernel is given of it.
    if (found.bytes == 0) return word % sizeof(int) == 0 && add(word - 1);
    new_.push_back(&(by_end_[found.address + found.bytes] = found));
  }
  Allocation& allocation = by_end_.upper_bound(word)->second;
  if (allocation.pointed_to.size() < kMostPlacesPointedTo) {
    allocation.pointed_to.insert(word - allocation.address);
  }
  return true;
}

void Reach::add_arguments(std::span<const std::byte> bytes) {
  for (std::size_t at = 0; at + sizeof(std::uint64_t) <= bytes.size(); at += 4) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    if (add(word)) at += 4;
  }
}

bool Reach::holds(std::uint64_t address) const {
  const auto found = by_end_.upper_bound(address);
  return found != by_end_.end() && found->second.address <= address;
}

}  // namespace gprof::inject
