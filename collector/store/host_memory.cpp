#include "collector/store/host_memory.h"

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>
#include <string>

#include "collector/format/file.h"

namespace gprof::store {
namespace {

namespace fs = std::filesystem;

std::optional<std::uint64_t> number_in(const fs::path& path, std::string_view key = "") {
  std::istringstream word(format::word_after(path, key));
  std::uint64_t number = 0;
  return word >> number ? std::optional(number) : std::nullopt;
}

struct GroupFiles {
  const char* folder;
  const char* limit;
  const char* usage;
  const char* reclaimable;  // a key of memory.stat
};
constexpr GroupFiles kVersion1 = {"sys/fs/cgroup/memory", "memory.limit_in_bytes",
                                  "memory.usage_in_bytes", "total_inactive_file"};
constexpr GroupFiles kVersion2 = {"sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"};

// A container sees its own group at the top, so every level is tried.
std::uint64_t left_in_groups(const fs::path& root, const GroupFiles& files, fs::path group) {
  std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
  for (group = group.relative_path();; group = group.parent_path()) {
    const fs::path folder = root / files.folder / group;
    if (const auto limit = number_in(folder / files.limit)) {
      const std::uint64_t usage = number_in(folder / files.usage).value_or(0);
      const std::uint64_t cache = number_in(folder / "memory.stat", files.reclaimable).value_or(0);
      least = std::min(least, *limit - std::min(*limit, usage - std::min(usage, cache)));
    }
    if (group.empty()) return least;
  }
}

}  // namespace

std::uint64_t free_host_bytes(const fs::path& root) {
  std::uint64_t free = number_in(root / "proc/meminfo", "MemAvailable:").value_or(0) * 1024;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);) {
    if (controllers.empty()) free = std::min(free, left_in_groups(root, kVersion2, group));
    if (controllers == "memory") free = std::min(free, left_in_groups(root, kVersion1, group));
  }
  return free;
}

}  // namespace gprof::store
