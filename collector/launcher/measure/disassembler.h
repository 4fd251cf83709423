// Runs nvdisasm on the modules that are being measured, beside the replays.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "collector/format/metadata.h"
#include "collector/launcher/system/installation.h"

namespace gprof::launcher {

// The functions in the output of `nvdisasm -c`, with each branch label replaced by its offset.
std::vector<format::Disassembly> parse_disassembly(std::istream& listing);

class Disassembler {
 public:
  Disassembler() = default;
  Disassembler(const Disassembler&) = delete;
  Disassembler& operator=(const Disassembler&) = delete;
  ~Disassembler();

  // These do nothing if nvdisasm is neither on PATH nor in a toolkit.
  void add_module(std::uint64_t module, std::string cubin);
  void add_function(std::uint64_t module, const std::string& name);
  // Starts on further modules, and does not wait. True while any is running.
  bool advance();

  // The functions added since the last call, of the modules that are done in time.
  std::vector<format::Disassembly> finish(std::chrono::nanoseconds patience);

 private:
  struct Job {
    std::string cubin;  // until it is started
    pid_t process = 0;
    int listing = -1;
    bool is_done = false;
    std::set<std::string> functions;
  };

  void start(Job& job) const;

  const std::filesystem::path nvdisasm_ = find_toolkit_program("nvdisasm");
  std::map<std::uint64_t, Job> jobs_;
};

}  // namespace gprof::launcher
