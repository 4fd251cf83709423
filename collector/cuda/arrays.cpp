#include "collector/cuda/arrays.h"

namespace gprof::cuda {

std::uint64_t array_behind(const CUDA_RESOURCE_DESC& resource) {
  if (resource.resType == CU_RESOURCE_TYPE_ARRAY) {
    return reinterpret_cast<std::uint64_t>(resource.res.array.hArray);
  }
  const bool mipmapped = resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY;
  return mipmapped ? reinterpret_cast<std::uint64_t>(resource.res.mipmap.hMipmappedArray) : 0;
}

CUarray level_of(std::uint64_t array, bool mipmapped, std::size_t level) {
  if (!mipmapped) return level == 0 ? reinterpret_cast<CUarray>(array) : nullptr;
  CUarray found = nullptr;
  const CUresult result =
      api().cuMipmappedArrayGetLevel(&found, reinterpret_cast<CUmipmappedArray>(array), level);
  return result == CUDA_SUCCESS ? found : nullptr;
}

void ArrayRows::read(std::uint64_t at, std::span<std::byte> to, CUstream stream) const {
  const CUDA_MEMCPY3D copy{.srcY = at / row_bytes % rows,
                           .srcZ = at / row_bytes / rows,
                           .srcMemoryType = CU_MEMORYTYPE_ARRAY,
                           .srcArray = array,
                           .dstMemoryType = CU_MEMORYTYPE_HOST,
                           .dstHost = to.data(),
                           .dstPitch = row_bytes,
                           .dstHeight = to.size() / row_bytes,
                           .WidthInBytes = row_bytes,
                           .Height = to.size() / row_bytes,
                           .Depth = 1};
  api().cuMemcpy3DAsync.checked(&copy, stream);
}

void ArrayRows::write(std::uint64_t at, CUdeviceptr from, std::size_t bytes) const {
  const CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                           .srcDevice = from,
                           .srcPitch = row_bytes,
                           .srcHeight = bytes / row_bytes,
                           .dstY = at / row_bytes % rows,
                           .dstZ = at / row_bytes / rows,
                           .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                           .dstArray = array,
                           .WidthInBytes = row_bytes,
                           .Height = bytes / row_bytes,
                           .Depth = 1};
  api().cuMemcpy3DAsync.checked(&copy, nullptr);
}

}  // namespace gprof::cuda
