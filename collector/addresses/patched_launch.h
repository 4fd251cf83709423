// One launch under the patches. While this exists, every kernel of that module is slow.
#pragma once

#include <memory>
#include <vector>

#include "collector/addresses/sanitizer.h"
#include "collector/addresses/tally.h"

namespace gprof::addresses {

struct HostTally {
  std::unique_ptr<Tally::Sums> sums;
  std::vector<Tally::Example> examples;
};

// Make and destroy it while the GPU is idle. The functions throw std::runtime_error.
class PatchedLaunch {
 public:
  // The context must be current and have the patches. The tally is clear once the GPU is idle.
  PatchedLaunch(CUcontext context, CUfunction kernel);
  PatchedLaunch(const PatchedLaunch&) = delete;
  PatchedLaunch& operator=(const PatchedLaunch&) = delete;
  ~PatchedLaunch() { undo(); }

  [[nodiscard]] CUmodule module() const { return module_; }
  // After the kernel has ended.
  [[nodiscard]] HostTally read() const;

 private:
  void undo() noexcept;

  CUcontext context_;
  CUfunction kernel_;
  CUmodule module_ = nullptr;
  CUdeviceptr tally_ = 0;
};

}  // namespace gprof::addresses
