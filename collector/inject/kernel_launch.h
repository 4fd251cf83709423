// One launch call of the program, whichever function it used.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "collector/cuda/api.h"
#include "collector/format/records.h"
#include "collector/inject/driver_calls.h"
#include "collector/inject/recorder.h"

namespace gprof::inject {

// It points into the call's arguments, so it is valid until the call returns.
struct KernelLaunch {
  KernelLaunch(const DriverCall& call, const CUpti_CallbackData& data);
  // For a graph's node. `node` has the attributes, and may be null.
  KernelLaunch(CUcontext current, const CUDA_KERNEL_NODE_PARAMS& parameters, CUgraphNode node);

  static CUfunction handle_in(const DriverCall& call, const CUpti_CallbackData& data) {
    return static_cast<const CUfunction*>(
        data.functionParams)[call.kind == CallKind::kLaunchEx ? 1 : 0];
  }

  // The arguments, if the program gave them in one piece and not as `arguments`.
  [[nodiscard]] std::span<const std::byte> argument_buffer() const;

  [[nodiscard]] format::Dim3 grid() const {
    return {config.gridDimX, config.gridDimY, config.gridDimZ};
  }
  [[nodiscard]] format::Dim3 block() const {
    return {config.blockDimX, config.blockDimY, config.blockDimZ};
  }

  CUcontext context;
  std::uint32_t correlation = 0;
  CUfunction handle = nullptr;  // or a CUkernel, which the launch functions also take
  CUlaunchConfig config{};
  void** arguments = nullptr;
  void** extra = nullptr;
  std::optional<int> carveout_percent;  // if this launch overrides the kernel's
  bool cooperative = false;
  format::Dim3 cluster{};
};

template <class Parameters>
const Parameters& parameters_of(const CUpti_CallbackData& data) {
  return *static_cast<const Parameters*>(data.functionParams);
}

// The stream that a call means by a null handle depends on how the program was compiled.
inline CUstream explicit_stream(const DriverCall& call, CUstream stream) {
  return stream == nullptr && call.per_thread_stream ? CU_STREAM_PER_THREAD : stream;
}

inline CUstream stream_of_graph_launch(const DriverCall& call, const CUpti_CallbackData& data) {
  return explicit_stream(call, parameters_of<cuGraphLaunch_params>(data).hStream);
}

// Loads the code of a CUfunction or a CUkernel, if that was put off. Null if it is invalid.
CUfunction load_function(CUfunction handle);
// Also records the time that it takes: CUPTI does not, for a load made from one of its callbacks.
CUfunction load_function_on_record(CUfunction handle, Recorder& recorder);

}  // namespace gprof::inject
