#include "collector/inject/capture/module_book.h"

#include <algorithm>
#include <cstring>

#include "collector/format/checksum.h"
#include "collector/format/error.h"

namespace gprof::inject {
namespace {

// No function leads from a module's handle to CUPTI's id. The driver keeps it in the second word.
std::uint32_t id_in(CUmodule handle) {
  std::array<std::uint32_t, 2> words{};
  std::memcpy(words.data(), handle, sizeof words);
  return words[1];
}

}  // namespace

void ModuleBook::module_loaded(CUcontext context, std::uint32_t id, std::string_view cubin,
                               bool keep_code) {
  std::optional<cubin::CubinContents> contents = cubin::inspect_cubin(cubin);
  if (!contents || contents->kernels.empty()) return;
  auto module = std::make_shared<Module>();
  module->context = context;
  module->fingerprint = format::fingerprint(cubin.data(), cubin.size());
  try {
    if (keep_code) module->cubin = keeper_.keep_code(module->fingerprint, cubin);
  } catch (const format::TraceError&) {
    // It must be known all the same, or another module's kernels would pass for its own.
  }
  module->variables = std::move(contents->variables);
  for (const cubin::KernelCode& code : contents->kernels) {
    module->kernels[std::hash<std::string_view>{}(code.name)] = {code.traits, code.checksum,
                                                                 !code.callees.empty()};
  }
  const std::lock_guard lock(mutex_);
  modules_[id] = std::move(module);
}

void ModuleBook::module_unloading(std::uint32_t id) {
  ++generation_;
  const std::lock_guard lock(mutex_);
  modules_.erase(id);
}

void ModuleBook::context_ending(CUcontext context) {
  ++generation_;
  const std::lock_guard lock(mutex_);
  std::erase_if(modules_, [&](const auto& entry) { return entry.second->context == context; });
}

// By the kernel's name. Only where that fits several does the handle decide, and only if it has
// agreed with the name so far.
std::shared_ptr<const Module> ModuleBook::find(CUcontext context, CUmodule handle,
                                               std::string_view kernel) {
  const std::size_t name = std::hash<std::string_view>{}(kernel);
  const std::lock_guard lock(mutex_);
  std::map<std::uint32_t, std::shared_ptr<const Module>> candidates;
  for (const auto& [id, module] : modules_) {
    if (module->kernels.contains(name)) candidates.emplace(id, module);
  }
  if (candidates.size() > 1) {
    std::erase_if(candidates, [&](const auto& entry) { return entry.second->context != context; });
  }
  if (candidates.empty()) return nullptr;
  const auto& [first_id, first] = *candidates.begin();
  if (candidates.size() == 1 && id_in(handle) != first_id) handles_hold_ids_ = false;
  const auto is_copy = [fingerprint = first->fingerprint](const auto& entry) {
    return entry.second->fingerprint == fingerprint;
  };
  if (std::ranges::all_of(candidates, is_copy)) return first;
  return handles_hold_ids_ ? candidates[id_in(handle)] : nullptr;
}

}  // namespace gprof::inject
