// The command line of gprof-collect.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collector/inject/settings.h"
#include "collector/launcher/old_outputs.h"

namespace gprof::launcher {

struct Options {
  std::vector<std::string> command;
  std::string output;
  std::string mode = "auto";
  std::vector<std::string> choices;  // the options that a second run should repeat
  std::string join;
  bool with_addresses = false;
  std::string sanitizer;
  bool force = false;
  bool quiet = false;
  bool doctor = false;
  bool list_metrics = false;
  std::string chip;
  std::uint64_t delay_ns = 0;
  std::vector<std::string> metrics;
  NvprofFlags nvprof;
  inject::Settings settings;  // but for what is known only once the run starts
};

// Nothing if it has answered --help or --version. Throws Failure.
std::optional<Options> parse_options(int argc, char** argv);

}  // namespace gprof::launcher
