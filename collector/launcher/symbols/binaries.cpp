#include "collector/launcher/symbols/binaries.h"

#include <sys/stat.h>

#include <algorithm>

#include "collector/format/user_code.h"

namespace gprof::launcher {
namespace {

void examine_binary(const std::string& path, NamedBinary& binary) {
  struct stat status {};
  binary.is_there =
      path.starts_with('/') && ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  const auto nanoseconds = [](timespec time) -> std::uint64_t {
    return time.tv_sec * 1'000'000'000ULL + time.tv_nsec;
  };
  binary.modified = nanoseconds(status.st_mtim);
  binary.replaced = nanoseconds(status.st_ctim);
  // A package manager links an installed file into each new environment, which counts as a change.
  if (!binary.is_users && status.st_nlink > 1)
    binary.replaced = std::min(binary.replaced, binary.modified);
}

}  // namespace

NamedBinaries name_addresses(const std::map<format::PartId, RecordedStacks>& parts) {
  NamedBinaries binaries;
  for (const auto& [id, part] : parts) {
    for (const auto& [frame, ends_a_stack] : part.frames) {
      if (frame.kind == format::FrameKind::kNative && frame.function == 0)
        binaries[part.text(frame.file)].symbols[frame.address];
    }
  }
  for (auto& [path, binary] : binaries) {
    binary.is_users = format::is_users_file(path);
    examine_binary(path, binary);
    // An installed library's lines are never the user's, and may take seconds to read.
    if (binary.is_there) look_up(path, /*with_lines=*/binary.is_users, binary.symbols);
    // A build may have replaced it meanwhile.
    examine_binary(path, binary);
  }
  return binaries;
}

}  // namespace gprof::launcher
