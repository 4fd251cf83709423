// Chooses what to do with one launch. Every rule that keeps the program safe is here; CUDA is not.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "collector/cuda/cubin_inspector.h"
#include "collector/inject/measure/budget.h"
#include "collector/inject/measure/reasons.h"

namespace gprof::inject {

struct ProgramFacts {
  bool capturing = false;
  bool output_pending = false;
  bool several_threads = false;
  bool pinned_memory = false;
  bool managed_memory = false;
  bool mapped_memory = false;
  bool shared_memory = false;
  bool surfaces = false;
  std::uint64_t device_bytes = 0;
};

struct KernelFacts {
  std::optional<cuda::CodeTraits> code;
  bool filtered = false;
  bool cooperative = false;
  bool signals_events = false;
  // More blocks than SMs, yet so few that the program may count on all running at once.
  bool may_count_on_residency = false;
  bool waits_only_for_earlier_blocks = false;

  [[nodiscard]] bool may_wait_for_others() const {
    return !code || (code->may_wait && !waits_only_for_earlier_blocks);
  }
  // Where GPUs share memory, a library's matrix product can be told to wait for another's data.
  [[nodiscard]] bool may_wait_in(const ProgramFacts& program) const {
    return may_wait_for_others() || (program.shared_memory && code->may_wait);
  }
};

// Split-K matrix products and single-pass scans poll memory, but only for blocks of their own
// launch that started before. Machine code can't show that, so they are known by name.
bool waits_only_for_earlier_blocks(std::string_view mangled_name);

struct Needs {
  bool counters = false;
  bool source = false;
  bool metrics = false;
  bool stalls = false;

  [[nodiscard]] bool any() const { return counters || source || metrics || stalls; }
};

struct Situation {
  KernelFacts kernel;
  ProgramFacts program;
  Budget budget;
  bool measure_printing = false;
  Obstacle replay_ruled_out = Obstacle::kNone;  // by the user, the installation or a failure

  Needs needs;
  bool metrics_need_replay = false;
  std::size_t metric_passes = 1;
  bool launched_before = false;
  Nanoseconds duration{};  // of a traced launch; 0 until one has finished
  std::optional<std::uint64_t> instructions;
  double share = 0;  // of all kernel time so far
  int other_shapes_measured = 0;

  // These cost driver calls, so they are asked last.
  std::function<std::uint64_t()> free_device_bytes;
  std::function<bool()> may_reach_host_memory;
};

enum class Step { kTraceOnly, kReplay, kSourceInPlace, kCountersInPlace, kStallsInPlace };

struct Decision {
  Step step = Step::kTraceOnly;
  Obstacle obstacle = Obstacle::kNone;  // with kTraceOnly
  Obstacle to_replay = Obstacle::kNone;
};

// What rules out every launch of this kernel and shape.
Obstacle lasting_obstacle(const KernelFacts& kernel, bool measure_printing);

// Those of the needs that the budget has room for, each taken alone.
Needs affordable_needs(const Situation& situation);

Decision decide(const Situation& situation);

// For --mode addresses, which patches the program's own launch. Its duration may be unknown.
Obstacle obstacle_to_patching(const Situation& situation);

}  // namespace gprof::inject
