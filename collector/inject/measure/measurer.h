// Looks at each launch, and now and then has one measured.
#pragma once

#include <memory>

#include "collector/inject/call_watcher.h"
#include "collector/inject/measure/graph_measurer.h"
#include "collector/inject/measure/linger.h"
#include "collector/inject/measure/measurement.h"

namespace gprof::inject {

class Measurer final : public CallWatcher {
 public:
  Measurer(Session& session, Tracer& tracer, ProgramState& program);

  [[nodiscard]] bool call_begins(const DriverCall& call, const CUpti_CallbackData& data,
                                 bool runs_now) noexcept override;
  void call_ended(bool measuring, bool call_succeeded) noexcept override;

  ModuleCatalog& catalog() { return catalog_; }
  void context_created(CUcontext context) { bench_.context_created(context); }
  void context_ending(CUcontext context);

  // These are for the recorder's thread.
  void poll();
  // Starts nothing more, and waits a bounded time for what has begun.
  void stop();
  // Later in the exit, when CUPTI is about to be torn down.
  void leave_instruments_alone() { cupti_is_whole_ = false; }

 private:
  void put_away();
  void enter_gate(std::uint32_t correlation);
  void tidy_before(const DriverCall& call, std::uint32_t correlation);
  std::unique_ptr<Measurement> consider(const DriverCall& call, const CUpti_CallbackData& data,
                                        bool runs_now);
  std::unique_ptr<Measurement> consider_kernel(const KernelLaunch& launch);
  std::unique_ptr<Measurement> begin(ShapeEntry& shape, const KernelLaunch& launch);
  std::unique_ptr<Measurement> start(ShapeEntry& shape, const KernelLaunch& launch,
                                     std::optional<Reason>& setback);
  bool has_shifted(ShapeEntry& shape, std::uint64_t launches);
  Situation situation_of(ShapeEntry& shape, const KernelLaunch& launch);
  bool may_reach_host_memory(std::uint32_t device, const KernelLaunch& launch);
  void settle(ShapeEntry& shape, const KernelLaunch& launch, const std::optional<Reason>& setback);

  Session& session_;
  Tracer& tracer_;
  ProgramState& program_;
  LaunchGate gate_;
  ModuleCatalog catalog_{cuda::cupti_checksum};
  KernelBook book_;
  Workbench bench_;
  Instruments instruments_;
  Linger linger_;
  ResultWriter results_;
  const Tools tools_;
  std::optional<GraphMeasurer> graphs_;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> cupti_is_whole_ = true;

  // Guards entries and instruments from other threads inside the gate. Never held over a wait.
  std::mutex decisions_mutex_;
  Obstacle replay_ruled_out_ = Obstacle::kNone;

  // These belong to the thread that has the bench.
  std::unique_ptr<Measurement> measurement_;
  ShapeEntry* measured_shape_ = nullptr;  // null for a graph
  std::optional<KernelLaunch> measured_launch_;
};

}  // namespace gprof::inject
