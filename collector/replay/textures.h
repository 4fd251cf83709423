// Makes a capture's arrays, textures and surfaces again, the last two under their old handles.
#pragma once

#include <map>
#include <vector>

#include "collector/replay/piece_cache.h"

namespace gprof::replay {

// The capture's regions must be mapped. Throws std::runtime_error.
class Textures {
 public:
  explicit Textures(const store::Capture& capture) : capture_(capture) {}
  Textures(const Textures&) = delete;
  Textures& operator=(const Textures&) = delete;
  ~Textures();

  // The first call makes them.
  void restore(PieceCache& pieces);

 private:
  void make_array(const store::Array& array);
  void make_object(const store::Texture& texture);

  const store::Capture& capture_;
  std::map<std::uint64_t, std::uint64_t> arrays_;        // the new handles, by the old
  std::vector<std::pair<std::uint64_t, bool>> objects_;  // and whether each is a surface
};

}  // namespace gprof::replay
