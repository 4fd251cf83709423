// Logs each launch, and has the first of each kernel and shape run under the patches.
#pragma once

#include <set>

#include "collector/addresses/launch_log.h"
#include "collector/addresses/module_code.h"
#include "collector/inject/call_dispatcher.h"
#include "collector/inject/measure/workbench.h"

namespace gprof::addresses {

class Sampler final : public inject::CallWatcher {
 public:
  Sampler(inject::Session& session, inject::ProgramState& program);

  [[nodiscard]] bool call_begins(const inject::DriverCall& call, const CUpti_CallbackData& data,
                                 bool runs_now) noexcept override;
  void call_ended(bool measuring, bool call_succeeded) noexcept override;

  ModuleCode& modules() { return modules_; }
  void context_created(CUcontext context) { bench_.context_created(context); }
  void context_ending(CUcontext context);

  // These are for the recorder's thread.
  void poll() { results_.write_machine_code(); }
  // Starts nothing more, and waits a bounded time for what has begun.
  void stop();

 private:
  bool consider(const inject::KernelLaunch& launch);
  std::optional<inject::Reason> begin(inject::ShapeEntry& shape,
                                      const inject::KernelLaunch& launch);
  inject::Obstacle obstacle_to(const inject::ShapeEntry& shape);
  std::optional<inject::Reason> finish();
  bool wait_for_kernel();
  void explain(inject::ShapeEntry& shape, const inject::Reason& reason);

  inject::Session& session_;
  inject::ProgramState& program_;
  inject::LaunchGate gate_;
  ModuleCode modules_;
  inject::LaunchTimes no_times_;
  inject::KernelBook book_;
  inject::Workbench bench_;
  inject::ResultWriter results_;
  LaunchLog log_;
  std::atomic<bool> stopped_ = false;

  std::mutex mutex_;  // guards the kernels' entries and the next member
  std::set<CUcontext> contexts_with_patches_;

  // These belong to the thread that has the bench.
  std::shared_ptr<PatchedLaunch> patched_;
  inject::ShapeEntry* sampled_shape_ = nullptr;
  std::uint32_t sampled_correlation_ = 0;
};

}  // namespace gprof::addresses
