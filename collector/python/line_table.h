// Decodes a code object's table of lines, in each of its three formats.
#pragma once

#include <cstdint>
#include <string_view>

namespace gprof::python {

// The line of the instruction at a byte offset. One that the compiler added has no line of its
// own, and gets that of the instruction before it.
int line_at(int minor, std::string_view table, int first_line, std::uint32_t offset);

}  // namespace gprof::python
