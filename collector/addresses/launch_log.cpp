#include "collector/addresses/launch_log.h"

#include "collector/cuda/device.h"

namespace gprof::addresses {

format::KernelRecord LaunchLog::describe(const inject::ShapeEntry& shape,
                                         const inject::KernelLaunch& launch) {
  const std::lock_guard lock(mutex_);
  auto known = shape_ids_.find(&shape);
  if (known == shape_ids_.end()) {
    const format::LaunchShape described = describe_shape(shape, launch);
    recorder_.store(std::vector{described});
    known = shape_ids_.emplace(&shape, described.id).first;
  }
  const std::uint64_t time = inject::now();
  return {.start = time,
          .end = time,
          .correlation = launch.correlation,
          .shape = known->second,
          .flags = format::KernelRecord::kInstrumented};
}

format::LaunchShape LaunchLog::describe_shape(const inject::ShapeEntry& shape,
                                              const inject::KernelLaunch& launch) {
  const format::LaunchKey& key = shape.key;
  if (devices_.insert(key.device).second) recorder_.store(cuda::describe_device(key.device));
  const auto [context, is_new] = context_ids_.try_emplace(launch.context, context_ids_.size() + 1);
  if (is_new) recorder_.store(format::ContextInfo{context->second, key.device});

  const auto attribute = [function = inject::load_function(launch.handle)](auto name) {
    int value = 0;
    cuda::api().cuFuncGetAttribute.checked(&value, name, function);
    return static_cast<std::uint32_t>(value);
  };
  return {.id = static_cast<std::uint32_t>(shape_ids_.size() + 1),
          .name = key.kernel,
          .device = key.device,
          .context = context->second,
          .grid = key.grid,
          .block = key.block,
          .registers_per_thread = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS),
          .static_shared_bytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
          .dynamic_shared_bytes = key.dynamic_shared_bytes,
          .local_bytes_per_thread = attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
          .flags = launch.cooperative ? format::LaunchShape::kCooperative : std::uint8_t{0}};
}

void LaunchLog::graph_launched() {
  if (saw_graph_.exchange(true)) return;
  recorder_.store(
      format::Notice{"graphs-not-seen",
                     "The program launches graphs, and --mode addresses sees no kernel in one."});
}

void LaunchLog::unknown_kernel_launched() {
  if (saw_unknown_kernel_.exchange(true)) return;
  recorder_.store(format::Loss{0, "the kernels or shapes of some launches could not be described"});
}

}  // namespace gprof::addresses
