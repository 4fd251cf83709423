#include "collector/addresses/module_code.h"

#include "collector/cuda/basic_blocks.h"

namespace gprof::addresses {
namespace {

// Larger modules are those of libraries, whose branches the user can't change.
constexpr std::size_t kLargestKeptModule = 4 << 20;
constexpr std::size_t kMaxKeptCode = 128 << 20;

}  // namespace

std::uint32_t ModuleCode::checksum_of(std::string_view cubin) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>{}(cubin));
}

void ModuleCode::module_loaded(CUmodule module, std::string_view cubin) {
  module_unloading(module);  // a context's end frees its handles without a word
  Module entry{.checksum = checksum_of(cubin), .helpers = cuda::separate_functions(cubin)};
  const std::lock_guard lock(mutex_);
  entry.id = ++loads_;
  if (cubin.size() <= kLargestKeptModule && kept_bytes_ + cubin.size() <= kMaxKeptCode) {
    entry.cubin = cubin;
    kept_bytes_ += cubin.size();
  }
  catalog_.module_loaded(entry.id, cubin);
  modules_.emplace(module, std::move(entry));
}

void ModuleCode::module_unloading(CUmodule module) {
  const std::lock_guard lock(mutex_);
  if (const auto node = modules_.extract(module)) {
    kept_bytes_ -= node.mapped().cubin.size();
    catalog_.module_unloading(node.mapped().id);
  }
}

std::optional<KernelCode> ModuleCode::find(CUmodule module, const inject::KernelEntry& kernel) {
  std::unique_lock lock(mutex_);
  const auto found = modules_.find(module);
  if (found == modules_.end()) return std::nullopt;
  const Module& entry = found->second;
  lock.unlock();

  const std::optional<CodeRange> own = find_function(module, kernel.name);
  if (!own) return std::nullopt;
  KernelCode code{entry.checksum, entry.cubin, {{kernel.name, *own}}};
  if (!kernel.code->calls_functions) return code;
  for (const std::string& name : entry.helpers) {
    if (const auto range = find_function(module, name)) code.functions.push_back({name, *range});
  }
  return code;
}

}  // namespace gprof::addresses
