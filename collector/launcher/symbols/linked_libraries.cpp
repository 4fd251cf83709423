#include "collector/launcher/symbols/linked_libraries.h"

#include <algorithm>
#include <array>
#include <vector>

namespace gprof::launcher {
namespace {

struct ToolkitLibrary {
  std::string_view prefix;                // of its C functions, before a capital
  std::vector<std::string_view> set_ups;  // what follows that; none if it needs no setting up
  // How the C++ functions begin that its threads start in, or that an entry point jumps to.
  std::vector<std::string_view> inner = {};
  bool has_lines = false;  // the others are shipped without any
};

// One whose prefix begins with another's comes first.
const auto& toolkit_libraries() {
  static const auto libraries = std::to_array<ToolkitLibrary>({
      {"cublasLt", {"Create", "Matmul"}},
      {"cublas", {"Create_v2", "Init", "XtCreate"}},
      {"cudnn", {"Create"}},
      {"cufft", {"Create", "Plan1d", "Plan2d", "Plan3d", "PlanMany"}},
      {"curand",
       {"CreateGenerator", "CreateGeneratorHost"},
       {"curandQuasiGenerate", "curandGeneratePoisson"}},
      {"cusolver", {"DnCreate", "SpCreate", "RfCreate"}},
      {"cusparse", {"Create", "LtInit"}},
      {"cutensor", {"Create", "Init"}},
      {"nccl",
       {"CommInitRank", "CommInitRankConfig", "CommInitAll"},
       {"ncclAsyncJobMain", "ncclProxy"},
       true},
      {"nppi", {}},
      {"npps", {}},
      {"nvJitLink", {"Version"}},
      {"nvjpeg", {"Create", "CreateEx", "CreateSimple"}},
      {"nvrtc", {"CreateProgram"}},
  });
  return libraries;
}

bool enters(const ToolkitLibrary& library, std::string_view function) {
  if (function.starts_with("_Z")) {
    function.remove_prefix(std::min(function.size(), function.find_first_not_of("0123456789", 2)));
    return std::ranges::any_of(library.inner,
                               [&](auto name) { return function.starts_with(name); });
  }
  const std::size_t next = library.prefix.size();
  return function.starts_with(library.prefix) && function.size() > next && function[next] >= 'A' &&
         function[next] <= 'Z';
}

}  // namespace

void LinkedLibraries::note(std::string_view function) {
  for (std::size_t at = 0; at < toolkit_libraries().size(); ++at) {
    const ToolkitLibrary& library = toolkit_libraries()[at];
    if (!function.starts_with(library.prefix)) continue;
    if (library.set_ups.empty() ||
        std::ranges::count(library.set_ups, function.substr(library.prefix.size())) > 0) {
      linked_ |= 1U << at;
    }
  }
}

std::string LinkedLibraries::archive_of(std::string_view function, bool has_lines) const {
  for (std::size_t at = 0; at < toolkit_libraries().size(); ++at) {
    const ToolkitLibrary& library = toolkit_libraries()[at];
    if ((linked_ >> at & 1) != 0 && (library.has_lines || !has_lines) && enters(library, function))
      return "lib" + std::string(library.prefix) + "_static.a";
  }
  return {};
}

}  // namespace gprof::launcher
