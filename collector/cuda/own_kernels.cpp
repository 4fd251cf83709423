#include "collector/cuda/own_kernels.h"

#include <own_kernels_code.h>

#include <algorithm>
#include <array>

#include "collector/cuda/device.h"

namespace gprof::cuda {
namespace {

constexpr std::size_t kCacheSizesRead = 4;  // replacement is not strictly oldest-first
constexpr unsigned kBytesPerThread = 16;
constexpr unsigned kBlock = 256;
constexpr std::uint64_t kMostChecksumBlocks = 1024;

}  // namespace

OwnKernels::OwnKernels(std::uint32_t device)
    : cleaning_bytes_(kCacheSizesRead *
                      device_attribute(device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)) {
  api().cuModuleLoadData.checked(&module_, kOwnKernelsCode);
  api().cuMemAlloc.checked(&cleaning_buffer_, cleaning_bytes_);
  api().cuMemAlloc.checked(&checksum_, sizeof(std::uint64_t));
  take_checksum();
}

template <class... Arguments>
void OwnKernels::launch(const char* name, unsigned blocks, unsigned threads,
                        Arguments... arguments) {
  CUfunction kernel = nullptr;
  api().cuModuleGetFunction.checked(&kernel, module_, name);
  std::array<void*, sizeof...(Arguments)> pointers = {&arguments...};
  api().cuLaunchKernel.checked(kernel, blocks, 1, 1, threads, 1, 1, 0, nullptr, pointers.data(),
                               nullptr);
}

void OwnKernels::clean_cache() {
  const auto count = static_cast<unsigned>(cleaning_bytes_ / kBytesPerThread);
  launch("gprof_clean_cache", (count + kBlock - 1) / kBlock, kBlock, cleaning_buffer_, count);
}

void OwnKernels::idle(unsigned cycles) {
  launch("gprof_idle", 1, 1, cycles);
}

void OwnKernels::add_to_checksum(CUdeviceptr address, std::uint64_t bytes) {
  const std::uint64_t blocks = std::min(bytes / (kBlock * 64) + 1, kMostChecksumBlocks);
  launch("gprof_add_checksum", static_cast<unsigned>(blocks), kBlock, address, bytes, checksum_);
}

std::uint64_t OwnKernels::take_checksum() {
  std::uint64_t checksum = 0;
  api().cuMemcpyDtoH.checked(&checksum, checksum_, sizeof checksum);
  api().cuMemsetD8Async.checked(checksum_, 0, sizeof checksum, nullptr);
  return checksum;
}

}  // namespace gprof::cuda
