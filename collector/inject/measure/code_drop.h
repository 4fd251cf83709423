// Leaves measured modules in a folder, where the launcher disassembles them: a guest starts no
// process. MODULE.cubin appears whole; MODULE.names lists its measured functions, one a line.
#pragma once

#include <filesystem>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "collector/inject/measure/module_catalog.h"

namespace gprof::inject {

class CodeDrop {
 public:
  // With an empty `folder` it does nothing.
  CodeDrop(std::filesystem::path folder, ModuleCatalog& catalog)
      : folder_(std::move(folder)), catalog_(catalog) {}

  void add(std::uint32_t cubin_crc, const std::string& function);

  // For the recorder's thread, where a file too large is an error and not a signal.
  void write_waiting();

 private:
  struct Function {
    std::uint32_t cubin_crc;
    std::string name;
    std::string cubin;  // with the module's first function
  };

  const std::filesystem::path folder_;
  ModuleCatalog& catalog_;
  std::mutex mutex_;
  std::map<std::uint32_t, std::set<std::string>> seen_;
  std::vector<Function> waiting_;
};

}  // namespace gprof::inject
