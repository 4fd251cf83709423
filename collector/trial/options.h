// The command line of gprof-replay.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace gprof::trial {

// The exit codes.
enum Outcome { kAgrees = 0, kDiffers = 1, kCannotRun = 2, kNotCompared = 3 };

// Its message is for the user.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Options {
  std::string file;
  unsigned repeat = 0;

  std::string with;
  std::vector<std::string> compiler_flags;
  std::string kernel;
  std::vector<unsigned> grid;  // these two: empty, or up to three sizes
  std::vector<unsigned> block;
  std::optional<unsigned> shared_bytes;

  std::optional<double> tolerance;
  std::string type;
  double limit_seconds = 0;  // 0 to choose it by the kept launch
  bool outputs_only = false;
  std::string output;
  bool force = false;

  // For our own child processes.
  std::string verdict_file;
  bool is_silent = false;

  [[nodiscard]] bool edits() const {
    return !with.empty() || !kernel.empty() || !grid.empty() || !block.empty() || shared_bytes;
  }
};

// Nothing if it has answered --help or --version. Throws Refusal.
std::optional<Options> parse_options(int argc, char** argv);

}  // namespace gprof::trial
