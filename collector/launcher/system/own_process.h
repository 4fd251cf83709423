// Work that may crash, hang or start CUDA, done in a process of its own.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace gprof::launcher {

// What `work` returns. Empty if it throws, crashes or takes over a minute.
std::string in_own_process(const std::function<std::string()>& work);

// What one of our programs writes to stdout, within the same time. `prepare` runs in its process.
std::string output_of_own_program(const std::vector<std::string>& words, void (*prepare)());

}  // namespace gprof::launcher
