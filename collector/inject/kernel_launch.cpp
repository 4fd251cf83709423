#include "collector/inject/kernel_launch.h"

namespace gprof::inject {
namespace {

using cuda::api;

constexpr std::uint64_t kShortestLoadNs = 20'000;

template <class Parameters>
void read_plain_launch(const Parameters& from, KernelLaunch& launch) {
  launch.handle = from.f;
  launch.config = {from.gridDimX,  from.gridDimY,  from.gridDimZ,       from.blockDimX,
                   from.blockDimY, from.blockDimZ, from.sharedMemBytes, from.hStream};
  launch.arguments = from.kernelParams;
}

void read_attribute(CUlaunchAttributeID id, const CUlaunchAttributeValue& value,
                    KernelLaunch& launch) {
  if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
    launch.cooperative = value.cooperative != 0;
  } else if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
    launch.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
  } else if (id == CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
    launch.carveout_percent = static_cast<int>(value.sharedMemCarveout);
  }
}

const void* find_extra(void** extra, const void* key) {
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == key) return extra[1];
  }
  return nullptr;
}

}  // namespace

KernelLaunch::KernelLaunch(const DriverCall& call, const CUpti_CallbackData& data)
    : context(data.context), correlation(data.correlationId) {
  if (call.kind == CallKind::kLaunchEx) {
    const auto& from = *static_cast<const cuLaunchKernelEx_params*>(data.functionParams);
    handle = from.f;
    if (from.config != nullptr) config = *from.config;
    arguments = from.kernelParams;
    extra = from.extra;
    for (unsigned i = 0; config.attrs != nullptr && i < config.numAttrs; ++i) {
      read_attribute(config.attrs[i].id, config.attrs[i].value, *this);
    }
  } else if (call.kind == CallKind::kLaunchCooperative) {
    read_plain_launch(*static_cast<const cuLaunchCooperativeKernel_params*>(data.functionParams),
                      *this);
    cooperative = true;
  } else {
    const auto& from = *static_cast<const cuLaunchKernel_params*>(data.functionParams);
    read_plain_launch(from, *this);
    extra = from.extra;
  }
  config.hStream = explicit_stream(call, config.hStream);
}

KernelLaunch::KernelLaunch(CUcontext current, const CUDA_KERNEL_NODE_PARAMS& from, CUgraphNode node)
    : context(current),
      handle(from.func != nullptr ? from.func : reinterpret_cast<CUfunction>(from.kern)),
      config{from.gridDimX,  from.gridDimY,  from.gridDimZ,      from.blockDimX,
             from.blockDimY, from.blockDimZ, from.sharedMemBytes},
      arguments(from.kernelParams),
      extra(from.extra) {
  if (node == nullptr) return;
  for (const auto id : {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION}) {
    CUlaunchAttributeValue value{};
    if (api().cuGraphKernelNodeGetAttribute(node, id, &value) == CUDA_SUCCESS) {
      read_attribute(id, value, *this);
    }
  }
}

std::span<const std::byte> KernelLaunch::argument_buffer() const {
  const void* bytes = find_extra(extra, CU_LAUNCH_PARAM_BUFFER_POINTER);
  const void* size = find_extra(extra, CU_LAUNCH_PARAM_BUFFER_SIZE);
  if (bytes == nullptr || size == nullptr) return {};
  return {static_cast<const std::byte*>(bytes), *static_cast<const std::size_t*>(size)};
}

CUfunction load_function(CUfunction handle) {
  if (handle == nullptr) return nullptr;
  const char* name = nullptr;
  if (api().cuFuncGetName(&name, handle) == CUDA_SUCCESS) {
    return api().cuFuncLoad(handle) == CUDA_SUCCESS ? handle : nullptr;
  }
  CUfunction function = nullptr;
  const CUresult result = api().cuKernelGetFunction(&function, reinterpret_cast<CUkernel>(handle));
  return result == CUDA_SUCCESS ? function : nullptr;
}

CUfunction load_function_on_record(CUfunction handle, Recorder& recorder) {
  const std::uint64_t start = now();
  CUfunction function = load_function(handle);
  if (now() - start >= kShortestLoadNs) {
    recorder.add_overhead(format::OverheadKind::kFunctionLoad, start);
  }
  return function;
}

}  // namespace gprof::inject
