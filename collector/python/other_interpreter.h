// The Python that runs in another process: its threads, its GIL and its garbage collector.
#pragma once

#include <sys/types.h>

#include <map>

#include "collector/python/layout.h"
#include "collector/python/memory.h"

namespace gprof::python {

struct Thread {
  Address state = 0;  // its PyThreadState, for Reader::walk()
  Address pthread = 0;
  Address interpreter = 0;
  Address gil = 0;
};

class OtherInterpreter {
 public:
  OtherInterpreter(pid_t process, const Layout& layout) : layout_(layout), memory_(process) {}

  [[nodiscard]] const Layout& layout() const { return layout_; }

  // By the kernel's thread ids. Some may be missing, if one ends meanwhile.
  std::map<pid_t, Thread> threads();

  // False once its state has been freed.
  [[nodiscard]] bool still_has(const Thread& thread, OtherMemory& memory) const;
  // For a thread that runs.
  [[nodiscard]] bool collects_garbage(const Thread& thread, OtherMemory& memory) const;
  // For one that waits on that futex.
  [[nodiscard]] static bool waits_for_gil(const Thread& thread, Address futex);

 private:
  Layout layout_;
  OtherMemory memory_;
};

}  // namespace gprof::python
