#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gprof::analyzer {

inline constexpr std::size_t kLabelWidth = 48;

// A name that is not mangled, or that can't be demangled, comes back as it is.
std::string demangle(const std::string& mangled);

// "ns::kernel", from "void ns::kernel<int>(float*)" or from the start of a name still mangled.
std::string qualified_name(std::string_view name);

// One label for each name: safe text, at most kLabelWidth columns, and no two alike. Brackets
// hold what tells namesakes apart, as in "sm80_xmma_gemm[nt]" and "elementwise[add]".
std::vector<std::string> short_labels(const std::vector<std::string>& names);

}  // namespace gprof::analyzer
