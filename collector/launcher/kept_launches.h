// --keep-launch: saves captures as files, for gprof-replay.
#pragma once

#include <filesystem>
#include <optional>

#include "collector/launcher/measure/traced_classes.h"
#include "collector/store/store.h"

namespace gprof::launcher {

struct Keeping {
  std::string pattern;
  std::filesystem::path folder;
  std::optional<int> rank;
  bool replaces = false;  // files that exist
};

// It tells the user what it has kept, and what not. False if a file could not be written.
bool keep_launches(const Keeping& keeping, const store::Address& store, const ReadProcesses& read);

}  // namespace gprof::launcher
