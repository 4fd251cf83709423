#include "collector/launcher/symbols/binaries.h"

#include <sys/stat.h>

#include <algorithm>

#include "collector/format/user_code.h"

namespace gprof::launcher {

FileState examine_file(const std::string& path) {
  struct stat status {};
  if (!path.starts_with('/') || ::stat(path.c_str(), &status) != 0) return {};
  const auto nanoseconds = [](timespec time) -> std::uint64_t {
    return time.tv_sec * 1'000'000'000ULL + time.tv_nsec;
  };
  FileState state{S_ISREG(status.st_mode), nanoseconds(status.st_mtim),
                  nanoseconds(status.st_ctim)};
  // A package manager links an installed file into each new environment, which counts as a change.
  if (status.st_nlink > 1 && !format::is_users_file(path))
    state.replaced = std::min(state.replaced, state.modified);
  return state;
}

NamedBinaries name_addresses(const std::map<format::PartId, RecordedStacks>& parts) {
  NamedBinaries binaries;
  for (const auto& [id, part] : parts) {
    for (const auto& [frame, ends_a_stack] : part.frames) {
      if (frame.kind == format::FrameKind::kNative)
        binaries[part.text(frame.file)].symbols[frame.address];
    }
  }
  for (auto& [path, binary] : binaries) {
    // An installed library's lines are never the user's, and may take seconds to read.
    if (examine_file(path).is_there)
      look_up(path, /*with_lines=*/format::is_users_file(path), binary.symbols);
    // Afterwards, since a build may replace it meanwhile.
    binary.file = examine_file(path);
  }
  return binaries;
}

std::span<const Symbol> symbols_of(const format::FrameRecord& frame, const RecordedStacks& part,
                                   const NamedBinaries& binaries) {
  const std::string& path = part.text(frame.file);
  const auto binary = binaries.find(path);
  if (binary == binaries.end() || !is_what_ran(binary->second, path, part)) return {};
  const auto symbols = binary->second.symbols.find(address_of(frame));
  if (symbols == binary->second.symbols.end()) return {};
  return symbols->second;
}

}  // namespace gprof::launcher
