// The command line of gprof-collect.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collector/inject/settings.h"
#include "collector/launcher/measure/measure_options.h"
#include "collector/launcher/old_outputs.h"

namespace gprof::launcher {

struct Options {
  std::vector<std::string> command;
  std::string output;
  std::string mode = "auto";
  std::vector<std::string> choices;  // the options that a run with --join should repeat
  std::string join;
  bool with_addresses = false;
  std::string sanitizer;
  bool allow_replay = true;
  std::string measure_now;  // these two are traces
  std::string window_now;
  bool force = false;
  bool quiet = false;
  bool doctor = false;
  bool list_metrics = false;
  std::string chip;
  std::uint64_t delay_ns = 0;
  std::vector<std::string> metrics;
  NvprofFlags nvprof;
  bool blocks_launches = false;
  // These two lack what is known only once the run starts.
  inject::Settings settings;
  MeasureOptions measuring;

  [[nodiscard]] bool asks_for_metrics() const { return !metrics.empty() || !nvprof.events.empty(); }
};

// Nothing if it has answered --help or --version. Throws Failure.
std::optional<Options> parse_options(int argc, char** argv);

}  // namespace gprof::launcher
