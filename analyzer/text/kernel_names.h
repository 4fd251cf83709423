#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gprof::analyzer {

struct Kernel;

inline constexpr std::size_t kLabelWidth = 48;

// A name that is not mangled, or that can't be demangled, comes back as it is.
std::string demangle(const std::string& mangled);

// "ns::kernel", from "void ns::kernel<int>(float*)" or from the start of a name still mangled.
std::string qualified_name(std::string_view name);

// One label for each: safe text, at most kLabelWidth columns, and no two alike. A library's kernel
// goes by its operation, as in "gemm[bf16,align1,128x64,tn]" and "mul[f32,strided]". Any other
// keeps its name, and brackets hold what tells it from its namesakes.
std::vector<std::string> kernel_labels(const std::vector<Kernel>& kernels);
// The same, where only the names are known.
std::vector<std::string> short_labels(const std::vector<std::string>& names);

}  // namespace gprof::analyzer
