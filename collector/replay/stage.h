// Puts the GPU into the state in which a captured launch found it, and launches that again.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>

#include "collector/cuda/own_kernels.h"
#include "collector/replay/address_space.h"
#include "collector/replay/protocol.h"
#include "collector/replay/textures.h"

namespace gprof::replay {

// All work goes to the default stream of the current context. Throws std::runtime_error.
class Stage {
 public:
  Stage(std::uint32_t device, store::OpenStore& store, const std::vector<store::Capture>& captures);

  [[nodiscard]] const store::Launch& launch_of(const Request& request) const {
    return captures_.at(request.capture).steps.at(request.step).launch;
  }
  cuda::OwnKernels& own_kernels() { return own_kernels_; }
  std::string cubin_of(const store::Launch& launch) { return store_.read(launch.cubin); }

  // Restores the memory, and runs the steps before the request's own. Returns its function.
  CUfunction prepare(const Request& request);
  // Only queues it.
  void launch(const Request& request, CUfunction function);
  // Does `work`, and waits for the GPU. Past the request's limit, the process ends.
  static void run(const Request& request, const std::function<void()>& work);
  std::uint64_t output_checksum(const Request& request);

  // Queues another launch than the request's, on the same memory.
  static void launch(const store::Launch& launch, CUfunction function);
  CUmodule module_of(const store::Launch& launch);

  // For a changed copy of the request's module, which has variables of its own.
  CUfunction function_in(CUmodule module, const store::Launch& launch, int carveout_percent);
  void copy_variables(const Request& request, CUmodule copy, bool into_copy);

  // Leaves room for the other replay process.
  void release_if_large();

 private:
  void restore(const store::Capture& capture, Filling filling);
  void run_step(const store::Step& step);

  store::OpenStore& store_;
  const std::vector<store::Capture>& captures_;
  std::uint64_t device_bytes_;
  AddressSpace addresses_;
  PieceCache pieces_;
  cuda::OwnKernels own_kernels_;
  std::deque<std::string> images_;
  std::map<std::uint64_t, CUmodule> modules_;  // by fingerprint
  const store::Capture* current_ = nullptr;
  std::optional<Textures> textures_;
};

}  // namespace gprof::replay
