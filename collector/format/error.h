#pragma once

#include <stdexcept>

namespace gprof::format {

// A trace can't be read or written. The message names the file and the cause, for the user.
class TraceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A whole trace is refused. Other errors in reading cost only a chunk or a part.
class LimitError : public TraceError {
 public:
  using TraceError::TraceError;
};

}  // namespace gprof::format
