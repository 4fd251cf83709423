#include "collector/inject/measure/program_state.h"

namespace gprof::inject {
namespace {

using enum CallKind;

// Many threads pass here on every launch, and a store would make them share a cache line.
void set(std::atomic<bool>& flag, bool value) {
  if (flag.load(std::memory_order_relaxed) != value) flag = value;
}

template <class Parameters>
const Parameters& parameters(const CUpti_CallbackData& data) {
  return *static_cast<const Parameters*>(data.functionParams);
}

bool capture_has_ended(CUresult result) {
  return result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
         result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
}

}  // namespace

void ProgramState::call_begins(const DriverCall& call) {
  if (!call.held_while_measuring()) return;
  std::uint32_t first = first_thread_.load(std::memory_order_relaxed);
  if (first != thread_id() &&
      (first != 0 || !first_thread_.compare_exchange_strong(first, thread_id()))) {
    set(several_threads_, true);
  }
  if (call.kind == kBeginCapture) ++captures_;
  if (call.kind == kWaitingWork || call.kind == kGraphLaunch) set(waiting_work_, true);
}

void ProgramState::call_ended(const DriverCall& call, const CUpti_CallbackData& data,
                              CUresult result) {
  if (call.kind == kBeginCapture && result != CUDA_SUCCESS) --captures_;
  if (call.kind == kEndCapture && capture_has_ended(result)) --captures_;
  if (result != CUDA_SUCCESS) return;

  switch (call.kind) {
    case kBlockingCopy:
    case kWaitForContext:
    case kWaitForStream:
    case kWaitForEvent:
      return set(output_pending_, false);  // these are when the driver prints
    default:
      if (call.changes_memory()) note_memory_call(call.kind, data);
  }
}

void ProgramState::kernel_launched(const KernelFacts& kernel) {
  if (kernel.may_wait_for_others()) set(waiting_work_, true);
  if (kernel.code && kernel.code->prints) set(output_pending_, true);
}

void ProgramState::note_memory_call(CallKind kind, const CUpti_CallbackData& data) {
  const std::lock_guard lock(mutex_);
  // Each of these begins with the place for the address, and the size.
  const auto allocated = [&](Memory memory) {
    const auto& call = parameters<cuMemAlloc_v2_params>(data);
    if (call.dptr != nullptr) add(*call.dptr, {call.bytesize, memory, data.context});
  };
  switch (kind) {
    case kAllocateDevice:
      return allocated(kDevice);
    case kAllocateManaged:
      return allocated(kManaged);
    case kAllocatePinned:
      return allocated(kPinned);
    case kAllocatePitched: {
      const auto& call = parameters<cuMemAllocPitch_v2_params>(data);
      return add(*call.dptr, {*call.pPitch * call.Height, kDevice, data.context});
    }
    case kRegisterPinned: {
      const auto& call = parameters<cuMemHostRegister_v2_params>(data);
      return add(reinterpret_cast<std::uintptr_t>(call.p), {call.bytesize, kPinned, data.context});
    }
    case kFree:
      return remove(parameters<cuMemFree_v2_params>(data).dptr);
    case kMapMemory:
      ever_used_.mapped_memory = true;
      return;
    case kShareMemory:
      ever_used_.shared_memory = true;
      return;
    case kUseSurface:
      ever_used_.surfaces = true;
      return;
    default:
      return;
  }
}

void ProgramState::add(std::uintptr_t address, const Allocation& allocation) {
  remove(address);
  allocations_.emplace(address, allocation);
  bytes_[allocation.memory] += allocation.bytes;
}

void ProgramState::remove(std::uintptr_t address) {
  if (const auto node = allocations_.extract(address)) {
    bytes_[node.mapped().memory] -= node.mapped().bytes;
  }
}

void ProgramState::context_ending(CUcontext context) {
  const std::lock_guard lock(mutex_);
  for (auto entry = allocations_.begin(); entry != allocations_.end();) {
    const auto current = entry++;
    if (current->second.context == context) remove(current->first);
  }
  set(output_pending_, false);
}

bool ProgramState::is_device_address(std::uintptr_t address) {
  const std::lock_guard lock(mutex_);
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return false;
  const auto& [start, allocation] = *std::prev(after);
  return allocation.memory == kDevice && address <= start + allocation.bytes;
}

ProgramFacts ProgramState::facts() {
  const std::lock_guard lock(mutex_);
  ProgramFacts facts = ever_used_;
  facts.capturing = capturing();
  facts.output_pending = output_pending_;
  facts.several_threads = several_threads_;
  facts.pinned_memory = bytes_[kPinned] > 0;
  facts.managed_memory = bytes_[kManaged] > 0;
  facts.device_bytes = bytes_[kDevice];
  return facts;
}

}  // namespace gprof::inject
