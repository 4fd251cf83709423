#include "collector/launcher/system/installation.h"

#include <unistd.h>

#include "collector/cuda/find_cupti.h"
#include "collector/launcher/system/child_process.h"
#include "collector/launcher/system/failure.h"

namespace gprof::launcher {
namespace {

std::filesystem::path own_folder() {
  return own_program().parent_path();
}

std::filesystem::path private_file(const char* name) {
  std::filesystem::path file = installation_root() / "lib" / name;
  if (!std::filesystem::exists(file)) {
    throw Failure(file.string() + " is missing: keep the bin and lib folders side by side");
  }
  return file;
}

}  // namespace

std::filesystem::path installation_root() {
  return own_folder().parent_path();
}

std::filesystem::path collector_library() {
  return private_file("libgprof-inject.so");
}

std::filesystem::path replay_program() {
  return private_file("gprof-measure");
}

std::filesystem::path own_program() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

std::filesystem::path collect_program() {
  return own_folder() / "gprof-collect";
}

std::filesystem::path analyzer_program() {
  return own_folder() / "gprof-analyze";
}

std::filesystem::path find_toolkit_program(const char* name) {
  std::vector<std::filesystem::path> folders = folders_in("PATH");
  for (const auto& toolkit : cuda::toolkit_roots()) folders.push_back(toolkit / "bin");
  for (const std::filesystem::path& folder : folders) {
    std::filesystem::path program = folder / name;
    if (program.is_absolute() && ::access(program.c_str(), X_OK) == 0) return program;
  }
  return {};
}

}  // namespace gprof::launcher
