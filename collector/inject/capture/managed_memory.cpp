#include "collector/inject/capture/managed_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace gprof::inject {

void ManagedMemory::allocated(std::uint64_t address, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  untouched_.erase(untouched_.lower_bound(address), untouched_.lower_bound(address + bytes));
  untouched_[address] = bytes;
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

std::map<std::uint64_t, std::uint64_t>::iterator ManagedMemory::find(std::uint64_t address) {
  auto found = untouched_.upper_bound(address);
  if (found == untouched_.begin()) return untouched_.end();
  --found;
  return address - found->first < found->second ? found : untouched_.end();
}

void ManagedMemory::read(std::uint64_t address, std::span<std::byte> to, CUstream stream) {
  std::unique_lock lock(mutex_);
  const bool is_untouched = find(address) != untouched_.end();
  lock.unlock();

  const auto page = static_cast<std::uint64_t>(::getpagesize());
  const std::uint64_t first_page = address / page * page;
  const std::uint64_t end = address + to.size();
  std::vector<unsigned char> pages((end - first_page + page - 1) / page);
  ::mincore(reinterpret_cast<void*>(first_page), end - first_page, pages.data());
  const auto is_on_host = [&](std::uint64_t at) { return (pages[(at - first_page) / page] & 1) != 0; };
  for (std::uint64_t from = address, until = from; from < end; from = until) {
    while (until < end && is_on_host(until) == is_on_host(from)) {
      until = std::min(end, until / page * page + page);
    }
    std::byte* place = &to[from - address];
    if (is_on_host(from)) {
      std::memcpy(place, reinterpret_cast<const void*>(from), until - from);
    } else if (is_untouched) {
      std::memset(place, 0, until - from);
    } else {
      cuda::api().cuMemcpyAsync.checked(reinterpret_cast<CUdeviceptr>(place), from, until - from,
                                        stream);
    }
  }
}

}  // namespace gprof::inject
