#include "collector/inject/capture/texture_book.h"

#include "collector/cuda/arrays.h"

namespace gprof::inject {
namespace {

std::size_t channel_bytes(CUarray_format format) {
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
      return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
      return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
      return 4;
    default:
      return 0;
  }
}

}  // namespace

void TextureBook::call_ended(const DriverCall& call, const CUpti_CallbackData& data) {
  const std::lock_guard lock(mutex_);
  std::map<std::uint64_t, store::Texture>& textures = textures_[data.context];
  if (call.kind == CallKind::kCreateTexture) {
    const auto& made = parameters_of<cuTexObjectCreate_params>(data);
    textures[*made.pTexObject] = {
        *made.pTexObject, store::bytes_of(*made.pResDesc), store::bytes_of(*made.pTexDesc),
        made.pResViewDesc != nullptr ? store::bytes_of(*made.pResViewDesc) : store::Bytes()};
  } else if (call.kind == CallKind::kCreateSurface) {
    const auto& made = parameters_of<cuSurfObjectCreate_params>(data);
    textures[*made.pSurfObject] = {*made.pSurfObject, store::bytes_of(*made.pResDesc)};
  } else if (call.kind == CallKind::kDestroyTexture) {
    textures.erase(parameters_of<cuTexObjectDestroy_params>(data).texObject);
  } else {
    // Programs often free an array, and leave its textures.
    std::erase_if(textures, [freed = parameters_of<std::uint64_t>(data)](const auto& entry) {
      return cuda::array_behind(store::value_of<CUDA_RESOURCE_DESC>(entry.second.resource)) ==
             freed;
    });
  }
}

void TextureBook::context_ending(CUcontext context) {
  const std::lock_guard lock(mutex_);
  textures_.erase(context);
}

std::vector<store::Texture> TextureBook::all_in(CUcontext context) {
  const std::lock_guard lock(mutex_);
  std::vector<store::Texture> all;
  for (const auto& [handle, texture] : textures_[context]) all.push_back(texture);
  return all;
}

store::Array describe_array(const CUDA_RESOURCE_DESC& resource) {
  store::Array array{.handle = cuda::array_behind(resource),
                     .mipmapped = resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY};
  CUDA_ARRAY3D_DESCRIPTOR level{};
  while (CUarray handle = cuda::level_of(array.handle, array.mipmapped, array.levels.size())) {
    if (cuda::api().cuArray3DGetDescriptor(&level, handle) != CUDA_SUCCESS) break;
    if (array.levels.empty()) array.descriptor = store::bytes_of(level);
    const std::uint64_t row_bytes = level.Width * level.NumChannels * channel_bytes(level.Format);
    const std::uint64_t rows = std::max<std::size_t>(level.Height, 1);
    array.levels.push_back(
        {row_bytes, rows, {.bytes = row_bytes * rows * std::max<std::size_t>(level.Depth, 1)}});
  }
  return array;
}

std::vector<std::pair<std::uint64_t, ReadJob>> jobs_for(const store::Array& array,
                                                        std::size_t position) {
  const store::ArrayLevel& level = array.levels[position];
  std::vector<std::pair<std::uint64_t, ReadJob>> jobs;
  if (level.row_bytes == 0 || level.row_bytes > store::kPieceBytes) return jobs;
  const cuda::ArrayRows rows{cuda::level_of(array.handle, array.mipmapped, position),
                             level.row_bytes, level.rows};
  for (std::uint64_t at = 0; at < level.contents.bytes; at += jobs.back().second.bytes) {
    const std::uint64_t count = std::min(store::kPieceBytes / level.row_bytes,
                                         level.rows - at / level.row_bytes % level.rows);
    jobs.emplace_back(
        at, ReadJob{count * level.row_bytes, [rows, at](std::span<std::byte> to, CUstream stream) {
                      rows.read(at, to, stream);
                    }});
  }
  return jobs;
}

}  // namespace gprof::inject
