#include "collector/inject/capture/class_book.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

#include "collector/cuda/device.h"
#include "collector/format/checksum.h"

namespace gprof::inject {
namespace {

using cuda::api;

bool read_arguments(const KernelEntry& kernel, const KernelLaunch& launch, ArgumentWords& words) {
  auto* bytes =
      reinterpret_cast<std::byte*>(words.make_zeros((kernel.argument_bytes + 7) / 8).data());
  if (launch.arguments == nullptr) {
    const std::span<const std::byte> buffer = launch.argument_buffer();
    std::copy_n(buffer.begin(), std::min(buffer.size(), kernel.argument_bytes), bytes);
    return !buffer.empty() || kernel.argument_bytes == 0;
  }
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
    if (launch.arguments[i] == nullptr) return false;
    const KernelEntry::Parameter& parameter = kernel.parameters[i];
    std::memcpy(bytes + parameter.offset, launch.arguments[i], parameter.bytes);
  }
  return true;
}

std::uint64_t fingerprint_of(const std::vector<std::uint64_t>& words, std::uint64_t seed) {
  return format::fingerprint(words.data(), words.size() * sizeof(std::uint64_t), seed);
}

}  // namespace

std::size_t ClassBook::ShapeKeyHash::operator()(const ShapeKey& key) const {
  static_assert(std::has_unique_object_representations_v<ShapeKey>);
  return format::fingerprint(&key, sizeof key);
}

ClassBook::ClassBook(Session& session, ModuleBook& modules, const AddressZones& zones)
    : recorder_(session.recorder()),
      modules_(modules),
      zones_(zones),
      filter_(session.settings().kernels, session.settings().skip_kernels),
      kept_(KernelFilter::only(session.settings().kept_kernels)) {}

LaunchClass* ClassBook::find(const KernelLaunch& launch, ArgumentWords& arguments) {
  const ShapeKey key{launch.context, launch.handle, launch.grid(), launch.block(),
                     launch.config.sharedMemBytes};
  const std::uint32_t generation = modules_.generation();
  std::unique_lock lock(mutex_);
  Shape* shape = find_shape(key);
  if (shape == nullptr || shape->generation != generation) {
    if (shape == nullptr && class_store_.size() == kMostClasses) return nullptr;
    lock.unlock();
    const KernelEntry* kernel = find_kernel(launch.context, launch.handle);
    if (kernel == nullptr) return nullptr;
    lock.lock();
    shape = &shapes_[key];
    if (shape->kernel != kernel) *shape = {{kernel}};
    shape->generation = generation;
  }
  if (!read_arguments(*shape->kernel, launch, arguments)) return nullptr;
  const ArgumentClasses::Entry* entry = shape->classes.find(arguments.words());
  if (entry == nullptr) return add_class(*shape, key, arguments.words());
  prepare_for_next(*shape, *entry);
  return entry->launch_class;
}

// A framework's step pushes all of this out of the cache, and fetching it piece by piece is most of
// what sorting costs. But launches come in the same order in each step.
void ClassBook::prepare_for_next(const Shape& shape, const ArgumentClasses::Entry& entry) {
  if (LaunchClass* previous = std::exchange(latest_class_, entry.launch_class)) {
    previous->next_reads = {&shape,
                            &shape.kernel->parameters,
                            shape.kernel->parameters.data(),
                            &entry,
                            entry.masks.data(),
                            entry.values.data(),
                            &entry.launch_class->launches,
                            &entry.launch_class->next_reads.back()};
  }
  for (const void* address : latest_class_->next_reads) __builtin_prefetch(address);
}

ClassBook::Shape* ClassBook::find_shape(const ShapeKey& key) {
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  const std::uint64_t mixed =
      (reinterpret_cast<std::uintptr_t>(key.handle) + key.grid[0]) * kGoldenRatio;
  Shapes::value_type*& recent = recent_shapes_[(mixed >> 32) % recent_shapes_.size()];
  if (recent == nullptr || recent->first != key) {
    const auto known = shapes_.find(key);
    if (known == shapes_.end()) return nullptr;
    recent = &*known;
  }
  return &recent->second;
}

LaunchClass* ClassBook::add_class(Shape& shape, const ShapeKey& key,
                                  ArgumentClasses::Words arguments) {
  if (class_store_.size() == kMostClasses) return nullptr;
  const KernelEntry& kernel = *shape.kernel;
  ArgumentClasses::Entry& entry =
      shape.classes.add(arguments, [this](std::uint64_t word) { return kind_of(word); });
  const std::uint64_t module = kernel.module ? kernel.module->fingerprint : 0;

  LaunchClass& added = class_store_.emplace_back();
  added.kernel = &kernel;
  added.key = {kernel.name_id,
               kernel.device,
               key.grid,
               key.block,
               static_cast<std::uint32_t>(key.dynamic_shared_bytes),
               kernel.code.checksum,
               fingerprint_of(entry.values, fingerprint_of(entry.masks, module)) | 1};
  if (shape.classes.some_vary()) added.flags |= format::LaunchShape::kArgumentsVary;
  if (kernel.may_wait_for_others) added.flags |= format::LaunchShape::kMayWait;
  if (kernel.code.traits.prints) added.flags |= format::LaunchShape::kPrints;
  return entry.launch_class = &added;
}

// Padding in a structure often holds what the stack held before, and so addresses of the host.
WordKind ClassBook::kind_of(std::uint64_t word) const {
  constexpr std::uint64_t kNear = std::uint64_t{1} << 38;
  if (zones_.may_hold(word)) return WordKind::kDevicePointer;
  const bool is_near_landmark = std::ranges::any_of(landmarks_, [&](std::uint64_t landmark) {
    return landmark > 2 * kNear && word - (landmark - kNear) < 2 * kNear;
  });
  if (!is_near_landmark) return WordKind::kScalar;
  const auto page = static_cast<std::uint64_t>(::getpagesize());
  unsigned char ignored = 0;
  if (::mincore(reinterpret_cast<void*>(word / page * page), 1, &ignored) == 0) {
    return WordKind::kHostPointer;
  }
  const bool has_half_of_one = std::ranges::any_of(
      landmarks_, [&](std::uint64_t landmark) { return landmark >> 32 == word >> 32; });
  return has_half_of_one ? WordKind::kHalfScalar : WordKind::kScalar;
}

const KernelEntry* ClassBook::find_kernel(CUcontext context, CUfunction handle) {
  const std::uint32_t generation = modules_.generation();
  std::unique_lock lock(mutex_);
  const auto known = kernels_.find({context, handle});
  if (known != kernels_.end() && known->second.generation == generation) {
    return known->second.kernel;
  }
  lock.unlock();
  std::optional<KernelEntry> fresh = describe_kernel(context, handle);
  if (!fresh) return nullptr;

  lock.lock();
  Checked& entry = kernels_[{context, handle}];
  entry.generation = generation;
  if (entry.kernel == nullptr || entry.kernel->name_id != fresh->name_id ||
      entry.kernel->module != fresh->module || entry.kernel->function != fresh->function) {
    entry.kernel = &kernel_store_.emplace_back(std::move(*fresh));
  }
  return entry.kernel;
}

std::optional<KernelEntry> ClassBook::describe_kernel(CUcontext context, CUfunction handle) {
  KernelEntry kernel{.function = load_function_on_record(handle, recorder_)};
  const char* name = nullptr;
  CUdevice device = 0;
  if (kernel.function == nullptr || api().cuFuncGetName(&name, kernel.function) != CUDA_SUCCESS ||
      api().cuFuncGetModule(&kernel.module_handle, kernel.function) != CUDA_SUCCESS ||
      api().cuCtxGetDevice(&device) != CUDA_SUCCESS) {
    return std::nullopt;
  }
  kernel.name = name;
  kernel.name_id = recorder_.intern(name);
  kernel.device = static_cast<std::uint32_t>(device);
  for (KernelEntry::Parameter next;
       api().cuFuncGetParamInfo(kernel.function, kernel.parameters.size(), &next.offset,
                                &next.bytes) == CUDA_SUCCESS;) {
    kernel.parameters.push_back(next);
    kernel.argument_bytes = std::max(kernel.argument_bytes, next.offset + next.bytes);
  }
  kernel.module = modules_.find(context, kernel.module_handle, name);
  if (!kernel.module) return kernel;
  kernel.code = kernel.module->kernels.at(std::hash<std::string_view>{}(name));
  kernel.may_wait_for_others = kernel.code.traits.may_wait && !waits_only_for_own_blocks(name);
  if (!kernel.module->cubin || is_collective(name)) return kernel;
  kernel.is_kept = !kept_.excludes(name);
  kernel.is_wanted =
      kernel.is_kept || (!filter_.excludes(name) && !cuda::is_under_mps(kernel.device));
  return kernel;
}

store::Launch describe_launch(const LaunchClass& launch_class, const KernelLaunch& launch,
                              const ArgumentWords& arguments) {
  const KernelEntry& kernel = *launch_class.kernel;
  const auto* bytes = reinterpret_cast<const std::byte*>(arguments.words().data());
  return {.kernel = kernel.name,
          .module = kernel.module->fingerprint,
          .cubin = *kernel.module->cubin,
          .key = launch_class.key,
          .cluster = launch.cluster,
          .cooperative = launch.cooperative,
          .may_wait = kernel.may_wait_for_others,
          .reads_clock = kernel.code.traits.reads_clock,
          .calls_functions = kernel.code.calls_functions,
          .arguments = {bytes, bytes + kernel.argument_bytes},
          .polls = kernel.code.traits.may_wait,
          .launches_work = kernel.code.traits.launches_work};
}

}  // namespace gprof::inject
