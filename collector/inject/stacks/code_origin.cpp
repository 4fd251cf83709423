#include "collector/inject/stacks/code_origin.h"

#include <algorithm>
#include <array>
#include <initializer_list>

#include "collector/format/user_code.h"

namespace gprof::inject {
namespace {

using format::CodeOrigin;

bool has_any_part(std::string_view path, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts,
                             [&](std::string_view part) { return path.find(part) != path.npos; });
}

// These compile or load whatever their caller gives them.
bool is_binding(std::string_view path) {
  constexpr std::array kPackages = {
      "cuda",   "cupy",     "cupy_backends", "numba",   "numba_cuda", "nvidia_cutlass_dsl",
      "pycuda", "tilelang", "triton",        "tvm_ffi", "warp"};
  const std::string_view package = format::package_folder(path);
  return std::ranges::count(kPackages, package.substr(package.rfind('/') + 1)) > 0 ||
         has_any_part(path, {"/cuda_utils.", "/__triton_launcher.", "/libffi", "/_ctypes.",
                             "/_cffi_backend.", "/libtorch_python.", "/torch/cuda/",
                             "/torch/_ops.py", "/torch/_library/", "/torch/_higher_order_ops/"});
}

// An installed binary that loads from memory may be a compiler that we don't know.
CodeOrigin origin_of_binary(std::string_view path, bool is_from_memory) {
  if (format::is_generated_file(path)) return CodeOrigin::kGenerated;
  if (format::is_users_file(path)) return CodeOrigin::kProgram;
  if (!is_from_memory || has_any_part(path, {"/libcu", "/libnccl", "/libtorch_cuda"})) {
    return CodeOrigin::kLibrary;
  }
  const bool is_xla = has_any_part(path, {"xla_", "/jaxlib/", "/tensorflow/"});
  return is_xla ? CodeOrigin::kGenerated : CodeOrigin::kUnknown;
}

ModuleOrigin origin_by_python(const ModuleLoad& load, std::string_view loader) {
  // CuPy's own operations are compiled code, with no Python frame to tell them by.
  const auto is_raw_kernel = [](std::string_view path) {
    return has_any_part(path, {"/cupy/_core/raw."});
  };
  if (has_any_part(loader, {"/cupy/", "/cupy_backends/"}) &&
      std::ranges::none_of(load.binaries, is_raw_kernel)) {
    return {CodeOrigin::kLibrary, loader, "cupy"};
  }
  for (const std::string& file : load.python_files) {
    if (format::is_generated_file(file) || has_any_part(file, {"/torch/_inductor/"})) {
      return {CodeOrigin::kGenerated, file, "triton_"};
    }
    if (is_binding(file)) continue;
    if (format::is_users_file(file)) return {CodeOrigin::kProgram, file};
    if (!format::package_folder(file).empty()) return {CodeOrigin::kLibrary, file};
  }
  return {};
}

}  // namespace

ModuleOrigin origin_of(const ModuleLoad& load) {
  if (!load.holder.empty()) return {origin_of_binary(load.holder, false), load.holder};
  const auto loader = std::ranges::find_if(
      load.binaries, [](std::string_view path) { return !has_any_part(path, {"/libcudart"}); });
  if (loader == load.binaries.end()) return {};
  if (is_binding(*loader)) return origin_by_python(load, *loader);
  return {origin_of_binary(*loader, load.is_from_memory), *loader};
}

}  // namespace gprof::inject
