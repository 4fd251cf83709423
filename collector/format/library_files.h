// Tells the source files of the toolkit and of NVIDIA's template libraries from the user's own.
#pragma once

#include <string_view>

namespace gprof::format {

// A library may lie anywhere, and users name their folders cuda or cub too. So this goes by how
// each library lays out its own files. It reads no file.
bool is_library_file(std::string_view path);

}  // namespace gprof::format
