// What the fuzzers, and the tests of their finds, do with a file.
#pragma once

#include <filesystem>

namespace gprof::testing {

// Loads and analyzes it, and writes every report and export. Throws format::TraceError if it is
// refused, and std::logic_error if an output holds a character that a terminal would act on.
void write_every_output(const std::filesystem::path& path);

}  // namespace gprof::testing
