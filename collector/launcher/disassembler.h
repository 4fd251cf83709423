// Runs nvdisasm on the modules that the collector measures, while the program is still running.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "collector/format/metadata.h"

namespace gprof::launcher {

// The functions in the output of `nvdisasm -c`, with each branch label replaced by its offset.
std::vector<format::Disassembly> parse_disassembly(std::istream& listing);

class Disassembler {
 public:
  static constexpr const char* kFolderSuffix = ".code";

  // Makes a folder inside `parent`, which it removes again.
  Disassembler(std::filesystem::path nvdisasm, const std::filesystem::path& parent);
  Disassembler(const Disassembler&) = delete;
  Disassembler& operator=(const Disassembler&) = delete;
  ~Disassembler();

  // On PATH or in a toolkit; empty if there is none.
  static std::filesystem::path find_nvdisasm();

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  // Starts on new modules, and does not wait.
  void poll();
  // Waits a short time for the rest, and returns the measured functions.
  std::vector<format::Disassembly> finish();

 private:
  void start(const std::filesystem::path& cubin);

  const std::filesystem::path nvdisasm_;
  const std::filesystem::path folder_;
  std::set<std::filesystem::path> started_;
  std::map<pid_t, std::filesystem::path> running_;
  std::vector<std::filesystem::path> done_;
};

}  // namespace gprof::launcher
