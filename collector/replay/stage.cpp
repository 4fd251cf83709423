#include "collector/replay/stage.h"

#include <sys/time.h>

#include "collector/cuda/device.h"

namespace gprof::replay {
namespace {

using cuda::api;

void set_alarm(std::uint64_t nanoseconds) {
  const auto microseconds = static_cast<time_t>(nanoseconds / 1000);
  const itimerval timer{.it_value = {microseconds / 1'000'000, microseconds % 1'000'000}};
  ::setitimer(ITIMER_REAL, &timer, nullptr);
}

void raise_limit(CUlimit limit, std::size_t wanted) {
  std::size_t present = 0;
  if (api().cuCtxGetLimit(&present, limit) == CUDA_SUCCESS && present < wanted) {
    api().cuCtxSetLimit(limit, wanted);
  }
}

CUdeviceptr address_of(const store::Variable& variable, CUmodule module) {
  CUdeviceptr address = 0;
  api().cuModuleGetGlobal.checked(&address, nullptr, module, variable.name.c_str());
  return address;
}

void queue_memset(const CUDA_MEMSET_NODE_PARAMS& set) {
  const std::size_t pitch = set.height > 1 ? set.pitch : set.width * set.elementSize;
  if (set.elementSize == 1) {
    api().cuMemsetD2D8Async.checked(set.dst, pitch, set.value, set.width, set.height, nullptr);
  } else if (set.elementSize == 2) {
    api().cuMemsetD2D16Async.checked(set.dst, pitch, set.value, set.width, set.height, nullptr);
  } else {
    api().cuMemsetD2D32Async.checked(set.dst, pitch, set.value, set.width, set.height, nullptr);
  }
}

}  // namespace

Stage::Stage(std::uint32_t device, store::OpenStore& store,
             const std::vector<store::Capture>& captures)
    : store_(store),
      captures_(captures),
      device_bytes_(cuda::describe_device(device).memory_bytes),
      addresses_(device, captures),
      pieces_(store, device_bytes_ / 8),
      own_kernels_(device) {
  // The heap can't grow once a kernel has used it.
  for (const store::Capture& capture : captures) {
    raise_limit(CU_LIMIT_MALLOC_HEAP_SIZE, capture.heap_bytes);
  }
}

CUfunction Stage::prepare(const Request& request) {
  const store::Capture& capture = captures_.at(request.capture);
  raise_limit(CU_LIMIT_STACK_SIZE, capture.stack_bytes);
  for (const store::Step& step : capture.steps) {
    if (!step.launch.kernel.empty()) module_of(step.launch);
  }
  restore(capture, request.filling);
  if (request.with_margins) addresses_.map_margins(capture.regions);
  api().cuCtxSynchronize.checked();
  if (!request.alone && request.step > 0) {
    run(request, [&] {
      for (std::size_t step = 0; step < request.step; ++step) run_step(capture.steps[step]);
    });
  }
  const store::Launch& launch = launch_of(request);
  return function_in(module_of(launch), launch, request.carveout_percent);
}

void Stage::launch(const Request& request, CUfunction function) {
  launch(launch_of(request), function);
}

void Stage::launch(const store::Launch& launch, CUfunction function) {
  std::vector<CUlaunchAttribute> attributes;
  if (volume(launch.cluster) > 1) {
    attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION});
    attributes.back().value.clusterDim = {launch.cluster[0], launch.cluster[1], launch.cluster[2]};
  }
  if (launch.cooperative) {
    attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE});
    attributes.back().value.cooperative = 1;
  }
  const format::LaunchKey& key = launch.key;
  const CUlaunchConfig config{key.grid[0],
                              key.grid[1],
                              key.grid[2],
                              key.block[0],
                              key.block[1],
                              key.block[2],
                              key.dynamic_shared_bytes,
                              nullptr,
                              attributes.data(),
                              static_cast<unsigned>(attributes.size())};
  std::vector<void*> arguments;
  for (std::size_t offset = 0, bytes = 0;
       api().cuFuncGetParamInfo(function, arguments.size(), &offset, &bytes) == CUDA_SUCCESS;) {
    arguments.push_back(const_cast<std::byte*>(&launch.arguments.at(offset)));
  }
  api().cuLaunchKernelEx.checked(&config, function, arguments.data(), nullptr);
}

void Stage::run(const Request& request, const std::function<void()>& work) {
  struct Alarm {
    ~Alarm() { set_alarm(0); }
  };
  const Alarm alarm;
  set_alarm(request.limit_ns);
  work();
  api().cuCtxSynchronize.checked();
}

std::uint64_t Stage::output_checksum(const Request& request) {
  if (!request.wants_output) return 0;
  const store::Capture& capture = captures_.at(request.capture);
  for (const store::Region& region : capture.regions) {
    own_kernels_.add_to_checksum(region.address, region.contents.bytes);
  }
  for (const store::Variable& variable : capture.variables) {
    own_kernels_.add_to_checksum(address_of(variable, modules_.at(variable.module)),
                                 variable.contents.bytes);
  }
  return own_kernels_.take_checksum();
}

CUfunction Stage::function_in(CUmodule module, const store::Launch& launch, int carveout_percent) {
  CUfunction function = nullptr;
  api().cuModuleGetFunction.checked(&function, module, launch.kernel.c_str());
  api().cuFuncLoad(function);
  // The launch fails if one of these was needed and is refused.
  const auto set = [&](CUfunction_attribute attribute, int value) {
    api().cuFuncSetAttribute(function, attribute, value);
  };
  set(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
      static_cast<int>(launch.key.dynamic_shared_bytes));
  set(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, carveout_percent);
  set(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  return function;
}

void Stage::copy_variables(const Request& request, CUmodule copy, bool into_copy) {
  for (const store::Variable& variable : captures_.at(request.capture).variables) {
    if (variable.module != launch_of(request).module) continue;
    CUdeviceptr to = address_of(variable, modules_.at(variable.module));
    CUdeviceptr from = address_of(variable, copy);
    if (into_copy) std::swap(to, from);
    api().cuMemcpyAsync.checked(to, from, variable.contents.bytes, nullptr);
  }
}

void Stage::release_if_large() {
  if (addresses_.mapped_bytes() <= device_bytes_ / 4) return;
  api().cuCtxSynchronize.checked();
  textures_.reset();
  current_ = nullptr;
  addresses_.unmap_all();
}

CUmodule Stage::module_of(const store::Launch& launch) {
  if (const auto known = modules_.find(launch.module); known != modules_.end()) {
    return known->second;
  }
  CUmodule module = nullptr;
  // The driver may read the image later, when a function is first used.
  api().cuModuleLoadData.checked(&module, images_.emplace_back(cubin_of(launch)).data());
  return modules_[launch.module] = module;
}

void Stage::restore(const store::Capture& capture, Filling filling) {
  if (current_ != &capture) {
    current_ = nullptr;
    textures_.reset();
    addresses_.map(capture.regions);
    textures_.emplace(capture);
    current_ = &capture;
  }
  for (const store::Region& region : capture.regions) {
    pieces_.restore(region.address, region.contents, filling);
  }
  for (const store::Variable& variable : capture.variables) {
    pieces_.restore(address_of(variable, modules_.at(variable.module)), variable.contents, filling);
  }
  textures_->restore(pieces_);
}

void Stage::run_step(const store::Step& step) {
  if (!step.copy.empty()) {
    const auto copy = store::value_of<CUDA_MEMCPY3D>(step.copy);
    api().cuMemcpy3DAsync.checked(&copy, nullptr);
  } else if (!step.memset.empty()) {
    queue_memset(store::value_of<CUDA_MEMSET_NODE_PARAMS>(step.memset));
  } else {
    launch(step.launch, function_in(module_of(step.launch), step.launch, -1));
  }
}

}  // namespace gprof::replay
