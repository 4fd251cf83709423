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

  // Python frees the states of the threads that still run, such as daemons, just after it has begun
  // to shut down. From then on it calls `wait` before it frees anything, and that must return only
  // once no thread is between walk() and the last use of its frames. The latest `wait` counts.
  void before_freeing_threads(void (*wait)()) const;

  // Sets `frames` to the calling thread's, the innermost first. There are none if no Python was
  // found, in a thread that is not in Python, and once Python is shutting down.
  void walk(std::vector<Frame>& frames) const;

  // Likewise. False if it takes a walk.
  bool glance(Glance& seen) const;

  // To ask about those frames, on the same thread and before it returns to Python.
  [[nodiscard]] Reader<OwnMemory> reader() const { return {layout_, memory_}; }

 private:
  [[nodiscard]] Address own_state() const;

  bool found_ = false;
  std::string refusal_;
  Layout layout_;
  mutable OwnMemory memory_;
  void* (*this_thread_)() = nullptr;
  int (*is_finalizing_)() = nullptr;
};

}  // namespace gprof::python
