// What the program has done so far that decides what is safe. Any thread may call.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>

#include "collector/cuda/api.h"
#include "collector/inject/driver_calls.h"
#include "collector/inject/measure/policy.h"

namespace gprof::inject {

class ProgramState {
 public:
  void call_begins(const DriverCall& call);
  void call_ended(const DriverCall& call, const CUpti_CallbackData& data, CUresult result);
  [[nodiscard]] bool several_threads() const { return several_threads_; }
  void output_may_be_pending() { output_pending_ = true; }
  void kernel_launched(const KernelFacts& kernel);
  void context_ending(CUcontext context);
  void gpu_drained() { waiting_work_ = false; }

  [[nodiscard]] bool capturing() const { return captures_ > 0; }
  // Whether unfinished work may depend on something that the program has yet to do.
  [[nodiscard]] bool may_have_waiting_work() const { return waiting_work_; }
  [[nodiscard]] bool is_device_address(std::uintptr_t address);
  [[nodiscard]] ProgramFacts facts();

 private:
  enum Memory { kDevice, kPinned, kManaged, kMemoryKinds };
  struct Allocation {
    std::uint64_t bytes;
    Memory memory;
    CUcontext context;
  };

  void note_memory_call(CallKind kind, const CUpti_CallbackData& data);
  void add(std::uintptr_t address, const Allocation& allocation);
  void remove(std::uintptr_t address);

  std::atomic<std::uint32_t> first_thread_ = 0;
  std::atomic<bool> several_threads_ = false;
  std::atomic<int> captures_ = 0;
  std::atomic<bool> waiting_work_ = false;
  std::atomic<bool> output_pending_ = false;

  std::mutex mutex_;
  std::map<std::uintptr_t, Allocation> allocations_;
  std::array<std::uint64_t, kMemoryKinds> bytes_{};
  ProgramFacts ever_used_;  // kinds of memory whose end we can't see
};

}  // namespace gprof::inject
