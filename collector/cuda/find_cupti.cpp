#include "collector/cuda/find_cupti.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <cstdlib>
#include <filesystem>
#include <vector>

#include "collector/cuda/api.h"

namespace gprof::cuda {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> loaded_libraries(std::string_view prefix) {
  std::vector<fs::path> libraries;
  ::dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* list) {
        static_cast<std::vector<fs::path>*>(list)->emplace_back(library->dlpi_name);
        return 0;
      },
      &libraries);
  std::erase_if(libraries, [&](const fs::path& path) {
    return !path.filename().string().starts_with(prefix);
  });
  return libraries;
}

// An empty path stands for the loader's own search.
std::vector<fs::path> search_folders() {
  std::vector<fs::path> folders;
  for (const fs::path& runtime : loaded_libraries("libcudart.so")) {
    folders.push_back(runtime.parent_path());
    folders.push_back(runtime.parent_path() / "../../cuda_cupti/lib");  // CUDA 12's Python wheels
  }
  folders.emplace_back();
  for (const fs::path& toolkit : toolkit_roots()) {
    for (const char* folder : {"lib64", "extras/CUPTI/lib64", "lib"}) {
      folders.push_back(toolkit / folder);
    }
  }
  return folders;
}

void* open_library(const fs::path& path) {
  return ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
}

}  // namespace

std::vector<fs::path> toolkit_roots() {
  std::vector<fs::path> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    const char* root = std::getenv(variable);
    if (root != nullptr && fs::path(root).is_absolute()) roots.emplace_back(root);
  }
  roots.insert(roots.end(), {"/usr/local/cuda", "/opt/cuda"});
  return roots;
}

void* open_cupti(const std::string& chosen, int driver_version) {
  // A second copy in one process would fight the first for the driver.
  for (const fs::path& path : loaded_libraries("libcupti.so")) {
    if (void* library = open_library(path)) return library;
  }
  if (!chosen.empty()) {
    if (void* library = open_library(chosen)) return library;
    throw Error(fmt::format("CUPTI could not be loaded: {}.", ::dlerror()));
  }

  constexpr int kOldestMajor = 12;
  const int driver_major = driver_version / 1000;
  const std::vector<fs::path> folders = search_folders();
  for (int major = driver_major; major >= kOldestMajor; --major) {
    for (const fs::path& folder : folders) {
      if (void* library = open_library(folder / fmt::format("libcupti.so.{}", major))) {
        return library;
      }
    }
  }
  throw Error(fmt::format(
      "CUPTI (libcupti.so.{}) was not found. It comes with the CUDA toolkit: set CUDA_HOME, or "
      "name the library with --cupti.",
      driver_major));
}

}  // namespace gprof::cuda
