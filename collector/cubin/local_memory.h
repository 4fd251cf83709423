// The local memory that each thread of a kernel has. CUPTI's kernel records give 0 for it.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

namespace gprof::cubin {

// By mangled name, which points into the image. Partial if the image is malformed.
std::map<std::string_view, std::uint32_t> local_bytes_of_functions(std::string_view cubin);

}  // namespace gprof::cubin
