// The other parts of gprof-cuda, found from where this program lies.
#pragma once

#include <filesystem>

namespace gprof::launcher {

std::filesystem::path installation_root();

// These throw Failure if it is missing.
std::filesystem::path collector_library();
std::filesystem::path replay_program();

std::filesystem::path own_program();
std::filesystem::path collect_program();
std::filesystem::path analyzer_program();

// On PATH, or else in a CUDA toolkit. Empty if there is none.
std::filesystem::path find_toolkit_program(const char* name);

}  // namespace gprof::launcher
