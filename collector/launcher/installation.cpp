#include "collector/launcher/installation.h"

#include "collector/launcher/failure.h"

namespace gprof::launcher {
namespace {

std::filesystem::path own_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path();
}

}  // namespace

std::filesystem::path installation_root() {
  return own_folder().parent_path();
}

std::filesystem::path collector_library() {
  std::filesystem::path library = installation_root() / "lib" / "libgprof-inject.so";
  if (!std::filesystem::exists(library)) {
    throw Failure(library.string() + " is missing: keep the bin and lib folders side by side");
  }
  return library;
}

std::filesystem::path addresses_library() {
  std::filesystem::path library = collector_library().replace_filename("libgprof-addresses.so");
  if (!std::filesystem::exists(library)) {
    throw Failure("--mode addresses is not in this build: " + library.string() +
                  " is only built where the CUDA toolkit has its compute-sanitizer folder");
  }
  return library;
}

std::filesystem::path analyzer_program() {
  return own_folder() / "gprof-analyze";
}

}  // namespace gprof::launcher
