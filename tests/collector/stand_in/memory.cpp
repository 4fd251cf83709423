// The stand-in's driver calls about memory.
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "tests/collector/stand_in/machine.h"

using namespace gprof::stand_in;

namespace {

constexpr std::size_t kGranularity = 2 << 20;
constexpr int kAnonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

void* pointer(CUdeviceptr address) {
  return reinterpret_cast<void*>(address);
}

// ThreadSanitizer gives every process the same layout, so that a replay would find the program's
// addresses taken. Under it, device memory lies well below all else.
void* next_place([[maybe_unused]] std::size_t bytes) {
#ifdef __SANITIZE_THREAD__
  static CUdeviceptr next = 0x7f00'0000'0000;
  return pointer(std::exchange(next, next + (bytes / kGranularity + 1) * kGranularity));
#else
  return nullptr;
#endif
}

CUresult allocate(const char* name, CUdeviceptr* address, Allocation allocation) {
  const cuMemAlloc_v2_params parameters{address, allocation.bytes};
  return driver_call(name, &parameters, [&](Lock&) {
    // As on a GPU, no two kinds of memory share a large page.
    const std::size_t bytes = allocation.bytes + 2 * kGranularity;
    void* room = ::mmap(next_place(bytes), bytes, PROT_READ | PROT_WRITE, kAnonymous, -1, 0);
    *address = (reinterpret_cast<CUdeviceptr>(room) / kGranularity + 1) * kGranularity;
    machine().memory[*address] = allocation;
    return CUDA_SUCCESS;
  });
}

CUresult release(const char* name, CUdeviceptr address) {
  return driver_call(name, &address, [&](Lock& lock) {
    wait(lock, nullptr);
    ::munmap(pointer(address), machine().memory.extract(address).mapped().bytes);
    return CUDA_SUCCESS;
  });
}

void submit_copy(std::uint8_t kind, void* to, const void* from, std::size_t bytes,
                 CUstream stream) {
  submit({.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
          .copy_kind = kind,
          .bytes = bytes,
          .effect = [=] { std::memcpy(to, from, bytes); },
          .copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                   .srcDevice = reinterpret_cast<CUdeviceptr>(from),
                   .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                   .dstDevice = reinterpret_cast<CUdeviceptr>(to),
                   .WidthInBytes = bytes}},
         stream_of(stream));
}

CUresult copy(const char* name, std::uint8_t kind, void* to, const void* from, std::size_t bytes,
              CUstream stream) {
  const std::array<const void*, 2> parameters = {to, from};
  return driver_call(name, &parameters, [&](Lock& lock) {
    submit_copy(kind, to, from, bytes, stream);
    return kind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOD ? CUDA_SUCCESS : wait(lock, &stream_of(stream));
  });
}

template <class Word>
void submit_memset(CUdeviceptr to, Word value, std::size_t count, CUstream stream) {
  submit({.kind = CUPTI_ACTIVITY_KIND_MEMSET,
          .bytes = count * sizeof value,
          .effect = [=] { std::fill_n(static_cast<Word*>(pointer(to)), count, value); },
          .memset = {to, 0, value, sizeof value, count, 1}},
         stream_of(stream));
}

}  // namespace

extern "C" {

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  const Lock lock(machine().mutex);
  *free = *total = kDeviceBytes;
  for (const auto& [address, allocation] : machine().memory) {
    if (allocation.type == CU_MEMORYTYPE_DEVICE) *free -= allocation.bytes;
  }
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return allocate("cuMemAlloc_v2", address, {bytes, CU_MEMORYTYPE_DEVICE});
}

CUresult cuMemHostAlloc(void** address, std::size_t bytes, unsigned /*flags*/) {
  return allocate("cuMemHostAlloc", reinterpret_cast<CUdeviceptr*>(address),
                  {bytes, CU_MEMORYTYPE_HOST});
}

CUresult cuMemAllocManaged(CUdeviceptr* address, std::size_t bytes, unsigned /*flags*/) {
  return allocate("cuMemAllocManaged", address, {bytes, CU_MEMORYTYPE_DEVICE, true});
}

CUresult cuMemAllocAsync(CUdeviceptr* address, std::size_t bytes, CUstream /*stream*/) {
  return allocate("cuMemAllocAsync", address, {bytes, CU_MEMORYTYPE_DEVICE});
}

CUresult cuMemFree(CUdeviceptr address) {
  return release("cuMemFree_v2", address);
}

CUresult cuMemFreeHost(void* address) {
  return release("cuMemFreeHost", reinterpret_cast<CUdeviceptr>(address));
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* names, void** places,
                                CUdeviceptr address) {
  const Lock lock(machine().mutex);
  const auto after = machine().memory.upper_bound(address);
  if (after == machine().memory.begin()) return CUDA_SUCCESS;
  const auto& [start, allocation] = *std::prev(after);
  for (unsigned i = 0; i < count && address < start + allocation.bytes; ++i) {
    if (names[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE ||
        names[i] == CU_POINTER_ATTRIBUTE_IS_MANAGED) {
      *static_cast<unsigned*>(places[i]) = names[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE
                                               ? unsigned{allocation.type}
                                               : allocation.managed;
    } else {
      const bool is_size = names[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE ||
                           names[i] == CU_POINTER_ATTRIBUTE_MAPPING_SIZE;
      *static_cast<std::uint64_t*>(places[i]) = is_size ? allocation.bytes : start;
    }
  }
  return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationGranularity(std::size_t* granularity, const CUmemAllocationProp*,
                                       CUmemAllocationGranularity_flags) {
  return answer(granularity, kGranularity);
}

// Trap: where the address is taken it gives another, with no error.
CUresult cuMemAddressReserve(CUdeviceptr* given, std::size_t bytes, std::size_t /*alignment*/,
                             CUdeviceptr wanted, unsigned long long /*flags*/) {
  void* place = has_fault("addresses-taken") ? nullptr : pointer(wanted);
  return answer(given,
                reinterpret_cast<CUdeviceptr>(::mmap(place, bytes, PROT_NONE, kAnonymous, -1, 0)));
}

CUresult cuMemAddressFree(CUdeviceptr address, std::size_t bytes) {
  ::munmap(pointer(address), bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle*, std::size_t, const CUmemAllocationProp*,
                     unsigned long long) {
  return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle /*memory*/) {
  return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, std::size_t bytes, std::size_t, CUmemGenericAllocationHandle,
                  unsigned long long) {
  const cuMemMap_params parameters{address, bytes};
  return driver_call("cuMemMap", &parameters, [&](Lock&) {
    machine().memory[address] = {bytes, CU_MEMORYTYPE_DEVICE};
    return CUDA_SUCCESS;
  });
}

CUresult cuMemSetAccess(CUdeviceptr address, std::size_t bytes, const CUmemAccessDesc*,
                        std::size_t) {
  ::mprotect(pointer(address), bytes, PROT_READ | PROT_WRITE);
  return CUDA_SUCCESS;
}

CUresult cuMemUnmap(CUdeviceptr address, std::size_t bytes) {
  const void* hole = ::mmap(pointer(address), bytes, PROT_NONE, kAnonymous | MAP_FIXED, -1, 0);
  return hole != MAP_FAILED ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, std::size_t count, CUstream stream) {
  const cuMemsetD32Async_params parameters{to, value, count, stream};
  return driver_call("cuMemsetD32Async", &parameters, [&](Lock&) {
    submit_memset(to, value, count, stream);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemsetD2D32Async(CUdeviceptr to, std::size_t /*pitch*/, unsigned value,
                            std::size_t width, std::size_t /*height*/, CUstream stream) {
  return cuMemsetD32Async(to, value, width, stream);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t count, CUstream stream) {
  const Lock lock(machine().mutex);
  submit_memset(to, value, count, stream);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, std::size_t bytes) {
  return copy("cuMemcpyDtoH_v2", CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, to, pointer(from), bytes,
              nullptr);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return copy("cuMemcpyHtoDAsync_v2", CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, pointer(to), from, bytes,
              stream);
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t bytes) {
  return cuMemcpyHtoDAsync(to, from, bytes, nullptr);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return copy("cuMemcpyDtoDAsync_v2", CUPTI_ACTIVITY_MEMCPY_KIND_DTOD, pointer(to), pointer(from),
              bytes, stream);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return cuMemcpyDtoDAsync(to, from, bytes, stream);
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* row, CUstream stream) {
  return cuMemcpyDtoDAsync(row->dstDevice, row->srcDevice, row->WidthInBytes, stream);
}

}  // extern "C"
