// The program and its shared libraries, as they lie in memory.
//
// Nothing here takes the lock that dlopen holds, as dlsym and dladdr do. A library's constructor
// runs under that lock, and may be waiting for the very CUDA call that we are in.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gprof::inject {

using Address = std::uintptr_t;

template <class Value>
Value value_at(Address address) {
  Value value;
  std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
  return value;
}

// Valid until that binary is unloaded.
struct LoadedBinary {
  Address start = 0;         // of its ELF header; of a program with gaps, maybe of one segment
  Address bias = 0;          // what was added to the addresses in its file
  Address unwind_index = 0;  // .eh_frame_hdr, or 0
  Address dynamic = 0;
  const char* name = "";  // as it was opened; empty for the program

  [[nodiscard]] std::string_view file_name() const {
    const std::string_view all = name;
    return all.substr(all.rfind('/') + 1);
  }
};

std::optional<LoadedBinary> binary_at(Address address);
// No binary is unloaded while `is_wanted` looks at it, but any may be afterwards.
std::vector<LoadedBinary> loaded_binaries(bool (*is_wanted)(const LoadedBinary&));

// Absolute, and with no links. Slow.
std::string path_of(const LoadedBinary& binary);

}  // namespace gprof::inject
