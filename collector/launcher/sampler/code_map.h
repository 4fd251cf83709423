// Which binary holds the code at an address of another process.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collector/launcher/sampler/binary.h"

namespace gprof::launcher {

struct CodeAddress {
  Binary* binary = nullptr;
  std::uint64_t address = 0;  // as that binary's headers count
};

class CodeMap {
 public:
  struct Mapping {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t offset = 0;
    // None for code that was made at run time, or whose file is gone.
    std::shared_ptr<Binary> binary;
    // For a library of the user's, which may be unloaded: a link that lasts only as long as it
    // does.
    std::string link;
    std::chrono::steady_clock::time_point check_at;

    // What was added to the binary's addresses.
    [[nodiscard]] std::optional<std::uint64_t> bias() const;
  };

  CodeMap(pid_t process, Binaries& binaries) : process_(process), binaries_(binaries) {}

  // Reads the process's mappings anew. Those of code, by address.
  const std::vector<Mapping>& read();
  // Does so by itself now and then, and sooner when it does not know an address. The binary lasts
  // until unused ones are taken out of `binaries`.
  std::optional<CodeAddress> find(std::uint64_t address);

 private:
  Mapping* mapping_at(std::uint64_t address);

  pid_t process_;
  Binaries& binaries_;
  std::vector<Mapping> mappings_;
  std::chrono::steady_clock::time_point may_read_at_;
  std::chrono::steady_clock::time_point must_read_at_;
};

}  // namespace gprof::launcher
