// A fuzzer's input as a file, which never touches a disk.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <stdexcept>
#include <string>

namespace gprof::testing {

// The path holds these bytes until the next call.
inline std::string as_memory_file(const std::uint8_t* bytes, std::size_t size) {
  static const int descriptor = ::memfd_create("input", 0);
  if (::ftruncate(descriptor, 0) != 0 ||
      ::pwrite(descriptor, bytes, size, 0) != static_cast<ssize_t>(size)) {
    throw std::runtime_error("cannot store the input");
  }
  return "/proc/self/fd/" + std::to_string(descriptor);
}

}  // namespace gprof::testing
