// Tells which of the paths of a process in a container mean the same file to us.
#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <string>

#include "collector/format/metadata.h"

namespace gprof::launcher {

// It goes by the tables of mounts, and so still answers when the container is gone.
class OtherMounts {
 public:
  explicit OtherMounts(pid_t process);

  [[nodiscard]] bool shares(const std::string& path) const;

 private:
  // For each mount point, the device and the folder on it. Neither has a slash at its end.
  using Table = std::map<std::string, std::string>;

  static Table read(const std::string& file);
  static std::string place_of(const Table& table, const std::string& path);

  Table theirs_;
  Table ours_;
};

// Only for those that have mounts of their own.
using MountsOfProcesses = std::map<format::PartId, std::shared_ptr<const OtherMounts>>;

}  // namespace gprof::launcher
