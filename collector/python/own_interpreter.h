// The Python that runs in this process, for a thread that wants its own frames.
#pragma once

#include <string>
#include <vector>

#include "collector/python/layout.h"
#include "collector/python/memory.h"
#include "collector/python/reader.h"

namespace gprof::python {

// Any number of threads may use one at once.
class OwnInterpreter {
 public:
  OwnInterpreter();  // looks for it among the loaded binaries

  [[nodiscard]] bool found() const { return found_; }
  // Names a Python that is there and cannot be read, such as "Python 3.15". Otherwise empty.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }

  // Sets `frames` to the calling thread's, the innermost first. There are none if no Python was
  // found, in a thread that is not in Python, and once Python is shutting down.
  void walk(std::vector<Frame>& frames) const;

  // To ask about those frames, on the same thread and before it returns to Python.
  [[nodiscard]] Reader<OwnMemory> reader() const { return {layout_, memory_}; }

 private:
  bool found_ = false;
  std::string refusal_;
  Layout layout_;
  mutable OwnMemory memory_;
  void* (*this_thread_)() = nullptr;
  int (*is_finalizing_)() = nullptr;
};

}  // namespace gprof::python
