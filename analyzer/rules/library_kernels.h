#pragma once

#include <string_view>

namespace gprof::analyzer {

// Whether a kernel, by its demangled name, is a vendor's or a framework's and not the user's.
bool is_library_kernel(std::string_view name);

}  // namespace gprof::analyzer
