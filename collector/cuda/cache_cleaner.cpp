#include "collector/cuda/cache_cleaner.h"

#include <cache_cleaner_code.h>

#include <array>

#include "collector/cuda/device.h"

namespace gprof::cuda {
namespace {

constexpr std::size_t kCacheSizesRead = 4;  // replacement is not strictly oldest-first
constexpr unsigned kBytesPerThread = 16;
constexpr unsigned kBlock = 256;

}  // namespace

CacheCleaner::CacheCleaner(std::uint32_t device)
    : bytes_(kCacheSizesRead * device_attribute(device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)) {}

CacheCleaner::~CacheCleaner() {
  if (buffer_ != 0) api().cuMemFree(buffer_);
  if (module_ != nullptr) api().cuModuleUnload(module_);
}

void CacheCleaner::clean() {
  if (module_ == nullptr) api().cuModuleLoadData.checked(&module_, kCacheCleanerCode);
  if (buffer_ == 0) api().cuMemAlloc.checked(&buffer_, bytes_);
  CUfunction kernel = nullptr;
  api().cuModuleGetFunction.checked(&kernel, module_, "gprof_clean_cache");
  auto count = static_cast<unsigned>(bytes_ / kBytesPerThread);
  std::array<void*, 2> arguments = {&buffer_, &count};
  api().cuLaunchKernel.checked(kernel, (count + kBlock - 1) / kBlock, 1, 1, kBlock, 1, 1, 0,
                               nullptr, arguments.data(), nullptr);
}

}  // namespace gprof::cuda
