#include "collector/inject/capture/managed_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "collector/cuda/device.h"

namespace gprof::inject {

void ManagedMemory::allocated(std::uint64_t address, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  untouched_.erase(untouched_.lower_bound(address), untouched_.lower_bound(address + bytes));
  untouched_[address] = {bytes, launches_};
  has_untouched_ = true;
}

void ManagedMemory::transfer_submitted(const DriverCall& call, const CUpti_CallbackData& data) {
  if (!has_untouched_ || !call.name.starts_with("cuMem")) return;
  const auto has = [&](std::string_view part) { return call.name.find(part) != call.name.npos; };
  if (has("cpy2D") || has("cpy3D") || has("Batch") || has("Peer")) return all_reached();
  // All others have their addresses first.
  reached(parameters_of<std::array<std::uint64_t, 2>>(data));
}

void ManagedMemory::all_reached() {
  if (!has_untouched_) return;
  const std::lock_guard lock(mutex_);
  untouched_.clear();
  has_untouched_ = false;
}

void ManagedMemory::remove_reached(std::span<const std::uint64_t> words) {
  const std::lock_guard lock(mutex_);
  for (const std::uint64_t word : words) {
    if (const auto found = find(word); found != untouched_.end()) untouched_.erase(found);
  }
  has_untouched_ = !untouched_.empty();
}

auto ManagedMemory::find(std::uint64_t address) -> std::map<std::uint64_t, Untouched>::iterator {
  auto found = untouched_.upper_bound(address);
  if (found == untouched_.begin()) return untouched_.end();
  --found;
  return address - found->first < found->second.bytes ? found : untouched_.end();
}

void ManagedMemory::read(std::uint64_t address, std::span<std::byte> to, CUstream stream) {
  std::unique_lock lock(mutex_);
  const auto found = find(address);
  const bool is_untouched = found != untouched_.end();
  const bool is_surely_so = is_untouched && found->second.launches == launches_;
  lock.unlock();
  // Without this, the host faults on managed memory while any kernel runs.
  CUdevice device = 0;
  cuda::api().cuCtxGetDevice.checked(&device);
  const bool host_may_read =
      cuda::device_attribute(device, CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS) != 0;

  const auto page = static_cast<std::uint64_t>(::getpagesize());
  const std::uint64_t first_page = address / page * page;
  const std::uint64_t end = address + to.size();
  std::vector<unsigned char> pages((end - first_page + page - 1) / page);
  ::mincore(reinterpret_cast<void*>(first_page), end - first_page, pages.data());
  const auto is_on_host = [&](std::uint64_t at) {
    return (pages[(at - first_page) / page] & 1) != 0;
  };
  for (std::uint64_t from = address, until = from; from < end; from = until) {
    while (until < end && is_on_host(until) == is_on_host(from)) {
      until = std::min(end, until / page * page + page);
    }
    std::byte* place = &to[from - address];
    if (is_on_host(from) && host_may_read) {
      std::memcpy(place, reinterpret_cast<const void*>(from), until - from);
    } else if (is_untouched && host_may_read) {
      if (!is_surely_so) throw cuda::Error("a kernel may have reached it through a pointer");
      std::memset(place, 0, until - from);
    } else {
      cuda::api().cuMemcpyAsync.checked(reinterpret_cast<CUdeviceptr>(place), from, until - from,
                                        stream);
    }
  }
}

}  // namespace gprof::inject
