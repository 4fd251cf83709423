// Advice about a kernel of the user's, in the terms of what they wrote it in.
#pragma once

#include <string_view>

#include "analyzer/rules/finding.h"

namespace gprof::analyzer {

// The rules advise on CUDA C++. This replaces advice that the kernel's language can't follow.
// The finding must have its kernel and its location.
void advise_in_its_language(const Trace& trace, Finding& finding);

// What would give that kernel line information, such as "build with -lineinfo".
std::string_view way_to_get_lines(const Trace& trace, const Finding& finding);

}  // namespace gprof::analyzer
