#pragma once

#include <stdexcept>

namespace gprof::format {

// A trace can't be read or written. The message names the file and the cause, for the user.
class TraceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace gprof::format
