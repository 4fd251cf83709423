#include "collector/replay/address_space.h"

#include <algorithm>

#include "collector/cuda/device.h"
#include "collector/store/landmarks.h"

namespace gprof::replay {
namespace {

using cuda::api;

// The driver follows a wish for an address only in steps of this size.
constexpr std::uint64_t kReservationStep = 32 << 20;
constexpr std::uint64_t kFoldBytes = 1 << 30;

std::pair<std::uint64_t, std::uint64_t> in_steps(const store::Region& region, std::uint64_t step) {
  return {region.address / step * step,
          (region.address + region.contents.bytes + step - 1) / step * step};
}

CUmemAllocationProp properties_of(CUmemLocationType place, std::uint32_t id) {
  CUmemAllocationProp properties{.type = CU_MEM_ALLOCATION_TYPE_PINNED};
  properties.location.type = place;
  properties.location.id = static_cast<int>(id);
  return properties;
}

}  // namespace

void require_distance(const store::Landmarks& program, std::uint32_t device) {
  if (cuda::device_attribute(device, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) == 0 ||
      store::is_far_from(program)) {
    return;
  }
  throw AddressTaken(
      "kernels can reach host memory here, and the replay process has its own where the "
      "program had; turn address space randomisation on");
}

AddressSpace::AddressSpace(std::uint32_t device, const std::vector<store::Capture>& captures)
    : device_(device) {
  const CUmemAllocationProp on_device = properties_of(CU_MEM_LOCATION_TYPE_DEVICE, device);
  api().cuMemGetAllocationGranularity.checked(&granularity_, &on_device,
                                              CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  std::vector<std::pair<std::uint64_t, std::uint64_t>> spans;
  for (const store::Capture& capture : captures) {
    for (const store::Region& region : capture.regions) {
      spans.push_back(in_steps(region, kReservationStep));
    }
  }
  std::ranges::sort(spans);
  for (auto next = spans.begin(); next != spans.end();) {
    auto [start, end] = *next;
    for (; next != spans.end() && next->first < end; ++next) end = std::max(end, next->second);
    reserve(start, end);
  }
}

void AddressSpace::reserve(std::uint64_t start, std::uint64_t end) {
  CUdeviceptr given = 0;
  if (api().cuMemAddressReserve(&given, end - start, 0, start, 0) != CUDA_SUCCESS) return;
  if (given == start) {
    reserved_[end] = start;
  } else {
    api().cuMemAddressFree(given, end - start);
  }
}

bool AddressSpace::is_reserved(std::uint64_t start, std::uint64_t end) const {
  const auto reserved = reserved_.lower_bound(end);
  return reserved != reserved_.end() && reserved->second <= start;
}

void AddressSpace::map(const std::vector<store::Region>& regions) {
  const auto all_fit = [&](bool may_fold) {
    return std::ranges::all_of(
        regions, [&](const store::Region& each) { return try_to_map(each, may_fold); });
  };
  if (!has_folded_ && all_fit(false)) return;
  for (const bool may_fold : {false, true}) {
    api().cuCtxSynchronize.checked();
    unmap_all();
    has_folded_ = may_fold;
    if (all_fit(may_fold)) return;
  }
  throw cuda::Error("the GPU has no room for its memory");
}

void AddressSpace::map_margins(const std::vector<store::Region>& regions) {
  for (const store::Region& region : regions) {
    const auto [start, end] = in_steps(region, granularity_);
    for (const std::uint64_t address : {start - granularity_, end}) {
      const store::Region margin{.address = address, .contents = {granularity_}};
      const auto [from, until] = in_steps(margin, kReservationStep);
      if (!is_reserved(from, until)) reserve(from, until);
      if (is_reserved(from, until)) try_to_map(margin);
    }
  }
}

void AddressSpace::unmap_all() {
  for (const auto& [end, mapping] : mappings_) api().cuMemUnmap(mapping.start, end - mapping.start);
  mappings_.clear();
  mapped_bytes_ = 0;
}

// False if it is out of memory, or another kind of memory lies there.
bool AddressSpace::try_to_map(const store::Region& region, bool may_fold) {
  auto [start, end] = in_steps(region, granularity_);
  if (!is_reserved(start, end)) {
    throw AddressTaken("the addresses of its memory are not free in the replay process");
  }
  while (start < end) {
    const auto next = mappings_.upper_bound(start);
    const std::uint64_t gap_end = next != mappings_.end() ? std::min(end, next->second.start) : end;
    if (gap_end > start) {
      if (!map_gap(start, gap_end, region.on_host, may_fold && !region.contents.whole))
        return false;
      start = gap_end;
    } else {
      if (next->second.on_host != region.on_host) return false;
      start = next->first;
    }
  }
  return true;
}

// `folded` lays the same memory over it again and again. That is for a program that filled the GPU,
// and for memory that was not captured whole, so that its replay is verified anyway.
bool AddressSpace::map_gap(std::uint64_t start, std::uint64_t end, bool on_host, bool folded) {
  const std::uint64_t bytes = folded ? std::min(end - start, kFoldBytes) : end - start;
  if (const std::uint64_t rest = (end - start) % bytes; rest != 0) {
    end -= rest;
    if (!map_gap(end, end + rest, on_host, false)) return false;
  }
  const CUmemAllocationProp on_device = properties_of(CU_MEM_LOCATION_TYPE_DEVICE, device_);
  const CUmemAllocationProp wanted =
      on_host ? properties_of(CU_MEM_LOCATION_TYPE_HOST_NUMA, 0) : on_device;
  CUmemGenericAllocationHandle memory = 0;
  const CUresult result = api().cuMemCreate(&memory, bytes, &wanted, 0);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return false;
  if (result != CUDA_SUCCESS) cuda::throw_error("cuMemCreate", result);
  for (std::uint64_t at = start; at < end; at += bytes) {
    api().cuMemMap.checked(at, bytes, 0, memory, 0);
    mappings_[at + bytes] = {at, on_host};
  }
  api().cuMemRelease.checked(memory);  // the mappings keep it
  mapped_bytes_ += end - start;
  const CUmemAccessDesc access{on_device.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  api().cuMemSetAccess.checked(start, end - start, &access, 1);
  return true;
}

}  // namespace gprof::replay
