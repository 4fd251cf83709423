#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gprof::testing {

struct ProgramResult {
  int exit_code = -1;  // -1 if a signal ended it
  std::string out;
  std::string err;
};

struct RunOptions {
  std::vector<std::string> environment;  // NAME=value, added to ours
  std::filesystem::path folder;
};

// Runs a command, with no shell, and waits for it.
ProgramResult run_program(const std::vector<std::string>& command, const RunOptions& options = {});

}  // namespace gprof::testing
