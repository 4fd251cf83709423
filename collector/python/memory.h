// The two ways to read an interpreter's memory: from inside its process, and from outside.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

namespace gprof::python {

using Address = std::uint64_t;

// Trusts every address, so it is only for what no other thread can free meanwhile.
struct OwnMemory {
  static void read(Address from, void* to, std::size_t bytes) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    std::memcpy(to, reinterpret_cast<const void*>(from), bytes);
  }
};

// The memory of a process that runs on meanwhile. What cannot be read reads as zeros.
//
// A walk reads nearly the same places as the one before it. So refresh() fetches those in one
// system call, which is faster than following each pointer, and leaves less time for a change.
class OtherMemory {
 public:
  explicit OtherMemory(pid_t pid) : pid_(pid) {}

  void read(Address from, void* to, std::size_t bytes);
  // Reads anew what was used since the last refresh, and forgets the rest.
  void refresh();

 private:
  static constexpr std::size_t kBlockBytes = 256;
  struct Block {
    Address address = 0;
    std::size_t slot = 0;  // in contents_
    bool used = false;
  };

  const char* block_at(Address address);

  pid_t pid_;
  std::vector<Block> blocks_;  // by address
  std::vector<std::array<char, kBlockBytes>> contents_;
};

// Reads another process at once. Returns how many bytes came, or -1 with errno.
ssize_t read_process(pid_t pid, Address from, void* to, std::size_t bytes);

template <class Value, class Memory>
Value value_at(Memory& memory, Address address) {
  Value value;
  memory.read(address, &value, sizeof value);
  return value;
}

}  // namespace gprof::python
