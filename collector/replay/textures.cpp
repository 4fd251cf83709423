#include "collector/replay/textures.h"

#include <algorithm>

#include "collector/cuda/arrays.h"

namespace gprof::replay {

using cuda::api;

Textures::~Textures() {
  for (const auto& [handle, is_surface] : objects_) {
    is_surface ? api().cuSurfObjectDestroy(handle) : api().cuTexObjectDestroy(handle);
  }
  for (const store::Array& array : capture_.arrays) {
    const auto made = arrays_.find(array.handle);
    if (made == arrays_.end()) continue;
    array.mipmapped
        ? api().cuMipmappedArrayDestroy(reinterpret_cast<CUmipmappedArray>(made->second))
        : api().cuArrayDestroy(reinterpret_cast<CUarray>(made->second));
  }
}

void Textures::restore(PieceCache& pieces) {
  if (objects_.empty()) {
    for (const store::Array& array : capture_.arrays) make_array(array);
    for (const store::Texture& texture : capture_.textures) make_object(texture);
  }
  for (const store::Array& array : capture_.arrays) {
    for (std::size_t position = 0; position < array.levels.size(); ++position) {
      const store::ArrayLevel& level = array.levels[position];
      const cuda::ArrayRows rows{cuda::level_of(arrays_[array.handle], array.mipmapped, position),
                                 level.row_bytes, level.rows};
      for (const store::Piece& piece : level.contents.pieces) {
        rows.write(piece.at, pieces.find(piece.blob), piece.blob.bytes);
      }
    }
  }
}

void Textures::make_array(const store::Array& array) {
  if (arrays_.contains(array.handle)) return;
  const auto descriptor = store::value_of<CUDA_ARRAY3D_DESCRIPTOR>(array.descriptor);
  if (array.mipmapped) {
    CUmipmappedArray made = nullptr;
    api().cuMipmappedArrayCreate.checked(&made, &descriptor, array.levels.size());
    arrays_[array.handle] = reinterpret_cast<std::uint64_t>(made);
  } else {
    CUarray made = nullptr;
    api().cuArray3DCreate.checked(&made, &descriptor);
    arrays_[array.handle] = reinterpret_cast<std::uint64_t>(made);
  }
}

// The driver gives out the lowest free handle, so copies of the object fill those before its own.
void Textures::make_object(const store::Texture& texture) {
  auto resource = store::value_of<CUDA_RESOURCE_DESC>(texture.resource);
  if (const std::uint64_t array = cuda::array_behind(resource)) {
    std::memcpy(&resource.res, &arrays_[array], sizeof array);
  } else if (std::ranges::none_of(capture_.regions, [&](const store::Region& region) {
               return resource.res.linear.devPtr - region.address < region.contents.bytes;
             })) {
    return;  // the program had freed its memory
  }
  const auto sampler = store::value_of<CUDA_TEXTURE_DESC>(texture.sampler);
  const auto view = store::value_of<CUDA_RESOURCE_VIEW_DESC>(texture.view);
  constexpr std::uint64_t kMostHandles = 1 << 20;
  CUtexObject handle = 0;
  while (handle < texture.handle && objects_.size() < kMostHandles) {
    if (texture.sampler.empty()) {
      api().cuSurfObjectCreate.checked(&handle, &resource);
    } else {
      api().cuTexObjectCreate.checked(&handle, &resource, &sampler,
                                      texture.view.empty() ? nullptr : &view);
    }
    objects_.emplace_back(handle, texture.sampler.empty());
  }
  if (handle != texture.handle) throw cuda::Error("a texture could not be given its old handle");
}

}  // namespace gprof::replay
