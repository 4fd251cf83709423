#include "collector/launcher/installation.h"

#include "collector/launcher/failure.h"

namespace gprof::launcher {
namespace {

std::filesystem::path own_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace

std::filesystem::path collector_library() {
  std::filesystem::path library = own_folder().parent_path() / "lib" / "libgprof-inject.so";
  if (!std::filesystem::exists(library)) {
    throw Failure(library.string() + " is missing: keep the bin and lib folders side by side");
  }
  return library;
}

std::filesystem::path analyzer_program() {
  return own_folder() / "gprof-analyze";
}

}  // namespace gprof::launcher
