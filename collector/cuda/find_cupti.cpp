#include "collector/cuda/find_cupti.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <optional>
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

// The site-packages that gprof-cuda is in, if pip installed it.
std::optional<fs::path> python_packages() {
  const std::vector<fs::path> injected = loaded_libraries("libgprof-inject.so");
  std::error_code absent;
  const fs::path own = fs::canonical(injected.empty() ? "/proc/self/exe" : injected[0], absent);
  const fs::path package = own.parent_path().parent_path();
  if (package.filename() != "gprof_cuda") return std::nullopt;
  return package.parent_path();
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

// 0 if it does not start, as recent releases don't without a driver.
std::uint32_t version_of(void* cupti) {
  const auto get_version =
      reinterpret_cast<decltype(&cuptiGetVersion)>(::dlsym(cupti, "cuptiGetVersion"));
  std::uint32_t version = 0;
  if (get_version != nullptr) get_version(&version);
  return version;
}

std::string how_to_get_cupti(int driver_major) {
  if (!python_packages()) {
    return "It comes with the CUDA toolkit: set CUDA_HOME, or name the library with --cupti.";
  }
  return fmt::format(
      "Install it with: pip install 'gprof-cuda[{}]'. Or set CUDA_HOME to a CUDA toolkit, or name "
      "the library with --cupti.",
      driver_major < 13 ? "cu12" : "cu13");
}

}  // namespace

std::vector<fs::path> toolkit_roots() {
  std::vector<fs::path> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    const char* root = std::getenv(variable);
    if (root != nullptr && fs::path(root).is_absolute()) roots.emplace_back(root);
  }
  if (const auto packages = python_packages()) {
    // NVIDIA's wheels of CUDA 13 share a folder, and those of CUDA 12 have one each.
    roots.insert(roots.end(), {*packages / "nvidia/cu13", *packages / "nvidia/cuda_cupti"});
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
  const std::string way_out = how_to_get_cupti(driver_major);
  std::string problem =
      fmt::format("CUPTI (libcupti.so.{}) was not found. {}", driver_major, way_out);
  for (int major = driver_major; major >= kOldestMajor; --major) {
    for (const fs::path& folder : folders) {
      const fs::path path = folder / fmt::format("libcupti.so.{}", major);
      void* library = open_library(path);
      if (library == nullptr) continue;
      if (!python_packages()) return library;
      // A cluster's old toolkit must not hide the CUPTI that pip installed in its stead.
      const std::uint32_t version = version_of(library);
      if (version >= kOldestCupti) return library;
      ::dlclose(library);
      problem = path.string() + (version == 0 ? " does not start: it needs a working NVIDIA driver."
                                              : " is older than CUDA 12.6. " + way_out);
    }
  }
  throw Error(problem);
}

}  // namespace gprof::cuda
