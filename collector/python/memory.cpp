#include "collector/python/memory.h"

#include <sys/uio.h>

#include <algorithm>
#include <climits>

namespace gprof::python {
namespace {

iovec span_at(Address address, std::size_t bytes) {
  return {reinterpret_cast<void*>(address), bytes};  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

ssize_t read_process(pid_t pid, Address from, void* to, std::size_t bytes) {
  const iovec here{to, bytes};
  const iovec there = span_at(from, bytes);
  return process_vm_readv(pid, &here, 1, &there, 1, 0);
}

void OtherMemory::read(Address from, void* to, std::size_t bytes) {
  char* next = static_cast<char*>(to);
  while (bytes > 0) {
    const std::size_t skipped = from % kBlockBytes;
    const std::size_t taken = std::min(bytes, kBlockBytes - skipped);
    std::memcpy(next, block_at(from - skipped) + skipped, taken);
    from += taken;
    next += taken;
    bytes -= taken;
  }
}

const char* OtherMemory::block_at(Address address) {
  auto block = std::ranges::lower_bound(blocks_, address, {}, &Block::address);
  if (block == blocks_.end() || block->address != address) {
    block = blocks_.insert(block, {address, contents_.size()});
    read_process(pid_, address, contents_.emplace_back().data(), kBlockBytes);
  }
  block->used = true;
  return contents_[block->slot].data();
}

void OtherMemory::refresh() {
  std::vector<iovec> spans;
  std::size_t kept = 0;
  Address end = 0;
  for (const Block block : blocks_) {
    if (!block.used || block.address == 0 || spans.size() == IOV_MAX) continue;
    if (block.address == end) {
      spans.back().iov_len += kBlockBytes;
    } else {
      spans.push_back(span_at(block.address, kBlockBytes));
    }
    end = block.address + kBlockBytes;
    blocks_[kept] = {block.address, kept};
    ++kept;
  }
  contents_.resize(kept);
  const iovec here{contents_.data(), kept * kBlockBytes};
  const ssize_t got = process_vm_readv(pid_, &here, 1, spans.data(), spans.size(), 0);
  // It stops at the first block that is gone.
  kept = static_cast<std::size_t>(std::max<ssize_t>(got, 0)) / kBlockBytes;
  blocks_.resize(kept);
  contents_.resize(kept);
}

}  // namespace gprof::python
