#include "collector/inject/measure/module_catalog.h"

namespace gprof::inject {
namespace {

constexpr std::size_t kMaxKeptBytes = 512 << 20;

}  // namespace

void ModuleCatalog::module_loaded(std::uint32_t module, std::string_view cubin) {
  const std::optional<cuda::CubinContents> contents = cuda::inspect_cubin(cubin);
  if (!contents) return;

  if (contents->has_managed_variables) has_managed_variables_ = true;
  const std::lock_guard lock(mutex_);
  for (const cuda::KernelCode& code : contents->kernels) {
    Kernel& kernel = kernels_[std::hash<std::string_view>{}(code.name)];
    if (code.traits.prints) has_printing_kernels_ = true;
    kernel.checksum = code.checksum;
    kernel.traits.may_wait |= code.traits.may_wait;
    kernel.traits.prints |= code.traits.prints;
    kernel.traits.calls_system |= code.traits.calls_system;
    kernel.traits.calls_functions |= code.traits.calls_functions;
  }
  if (contents->has_line_info && kept_bytes_ + cubin.size() <= kMaxKeptBytes &&
      with_lines_.try_emplace(module, Module{std::string(cubin)}).second) {
    kept_bytes_ += cubin.size();
  }
}

void ModuleCatalog::module_unloading(std::uint32_t module) {
  forget_handles();
  const std::lock_guard lock(mutex_);
  if (const auto node = with_lines_.extract(module)) kept_bytes_ -= node.mapped().cubin.size();
}

std::optional<ModuleCatalog::Kernel> ModuleCatalog::find_kernel(std::string_view name) {
  const std::lock_guard lock(mutex_);
  const auto found = kernels_.find(std::hash<std::string_view>{}(name));
  return found != kernels_.end() ? std::optional(found->second) : std::nullopt;
}

std::shared_ptr<const cuda::LineTable> ModuleCatalog::find_lines(std::uint32_t cubin_crc) {
  const std::lock_guard lock(mutex_);
  Module* module = find_module(cubin_crc);
  if (module == nullptr) return nullptr;
  if (!module->lines) module->lines = std::make_shared<cuda::LineTable>(module->cubin);
  return module->lines;
}

std::string ModuleCatalog::copy_of_module(std::uint32_t cubin_crc) {
  const std::lock_guard lock(mutex_);
  const Module* module = find_module(cubin_crc);
  return module != nullptr ? module->cubin : "";
}

ModuleCatalog::Module* ModuleCatalog::find_module(std::uint32_t cubin_crc) {
  for (auto& [id, module] : with_lines_) {
    if (!module.crc) module.crc = checksum_of_(module.cubin);
    if (module.crc == cubin_crc) return &module;
  }
  return nullptr;
}

}  // namespace gprof::inject
