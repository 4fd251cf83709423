// What lane addresses need before the run starts. These throw Failure.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "collector/format/metadata.h"

namespace gprof::launcher {

// The toolkit's libsanitizer-public.so. `chosen` is the user's choice, or empty.
std::filesystem::path find_sanitizer(const std::string& chosen);

// Changes when the program's file, or a Python script among its arguments, does.
std::uint64_t stamp_of_program(const std::vector<std::string>& command);

// Refuses a trace whose times are not those of the run to come, unless `anyway`.
void check_joinable(const std::string& trace, const format::RunInfo& run, bool anyway);

}  // namespace gprof::launcher
