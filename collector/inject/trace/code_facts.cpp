#include "collector/inject/trace/code_facts.h"

#include "collector/cubin/kernel_resources.h"
#include "collector/cubin/unusual_kernels.h"

namespace gprof::inject {

using format::LaunchShape;

void CodeFacts::module_loaded(std::string_view cubin, const CodeSource& source) {
  const auto functions = cubin::local_bytes_of_functions(cubin);
  const auto barriers = cubin::barriers_of_functions(cubin);
  const auto unusual = cubin::unusual_kernels(cubin);
  const std::lock_guard lock(mutex_);
  for (const auto& [name, bytes] : functions) {
    if (bytes > 0 || kernels_.contains(name)) kernels_[std::string(name)] = {bytes};
    format::OriginRecord origin;
    if (name.starts_with(source.prefix))
      origin = {.binary = source.binary, .origin = source.origin};
    // A record names only the kernel, so it has no origin if its name has two.
    const auto entry = origins_.try_emplace(std::hash<std::string_view>{}(name), origin).first;
    if (entry->second.origin != origin.origin) entry->second = {};
  }
  for (const auto& [name, count] : barriers) {
    if (count > 1) kernels_[std::string(name)].barriers = count;
  }
  for (const auto& [name, traits] : unusual) {
    kernels_[name].flags = (traits.is_debug_build ? LaunchShape::kDebugBuild : 0) |
                           (traits.launches_work ? LaunchShape::kLaunchesWork : 0);
    kernels_[name].launches_kernels = traits.launches_kernels;
    if (traits.launches_work) any_launches_work_ = true;
  }
}

void CodeFacts::add_to(LaunchShape& shape, std::string_view kernel) {
  const Facts facts = facts_of(kernel);
  if (shape.local_bytes_per_thread == 0) shape.local_bytes_per_thread = facts.local_bytes;
  shape.barriers = facts.barriers;
  shape.flags |= facts.flags;
}

format::OriginRecord CodeFacts::origin_of(std::string_view kernel) {
  const std::lock_guard lock(mutex_);
  const auto found = origins_.find(std::hash<std::string_view>{}(kernel));
  return found != origins_.end() ? found->second : format::OriginRecord{};
}

bool CodeFacts::launches_work(std::string_view kernel) {
  return any_launches_work_ && (facts_of(kernel).flags & LaunchShape::kLaunchesWork) != 0;
}

CodeFacts::Facts CodeFacts::facts_of(std::string_view kernel) {
  const std::lock_guard lock(mutex_);
  const auto found = kernels_.find(kernel);
  return found != kernels_.end() ? found->second : Facts{};
}

}  // namespace gprof::inject
