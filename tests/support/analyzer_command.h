// gprof-analyze as a process, and the real recordings to give it.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

#include "tests/support/run_program.h"

namespace gprof::testing {

inline constexpr const char* kAnalyzeCommand = GPROF_BIN_DIR "/gprof-analyze";

inline std::string recording_path(const std::string& name) {
  return GPROF_RECORDINGS_DIR "/" + name + ".gprof";
}

inline ProgramResult run_analyzer(std::vector<std::string> arguments,
                                  const RunOptions& options = {}) {
  arguments.insert(arguments.begin(), kAnalyzeCommand);
  return run_program(arguments, options);
}

inline std::string analyzer_output(const std::vector<std::string>& arguments) {
  const ProgramResult result = run_analyzer(arguments);
  EXPECT_EQ(result.exit_code, 0) << result.err;
  return result.out;
}

inline void expect_refusal(const ProgramResult& result, const std::string& message) {
  EXPECT_EQ(result.exit_code, 2);
  EXPECT_EQ(result.out, "");
  EXPECT_EQ(std::ranges::count(result.err, '\n'), 1) << result.err;
  EXPECT_THAT(result.err, ::testing::HasSubstr(message));
}

inline std::vector<std::string> split_at(char separator, const std::string& text) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

inline std::vector<std::string> lines_of(const std::string& text) {
  return split_at('\n', text);
}

}  // namespace gprof::testing
