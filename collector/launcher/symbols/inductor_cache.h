// Reads what torch.compile's cache says of the Python files that it generates. Each graph's entry
// is a pickle, which is only scanned here: nothing in it is run.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace gprof::launcher {

// By the first line of each kernel's launch in a generated file: the traceback, as Python prints
// it, of the last operation that went into that kernel. Empty where it has none.
using LineMap = std::map<std::uint32_t, std::string>;

// Nothing for a pickle of another kind.
LineMap line_map_in(std::string_view pickle);

// For those of these generated files whose entries are found.
std::map<std::string, LineMap> find_line_maps(const std::set<std::string>& generated);

}  // namespace gprof::launcher
