#include "collector/python/own_interpreter.h"

#include <dlfcn.h>

#include <utility>

namespace gprof::python {

OwnInterpreter::OwnInterpreter() {
  const auto symbol = [](const char* name) { return dlsym(RTLD_DEFAULT, name); };
  Recognition recognition = recognise(
      [&](const char* name) { return reinterpret_cast<Address>(symbol(name)); }, OwnMemory::read);
  refusal_ = std::move(recognition.refusal);
  if (recognition.layout) {
    layout_ = *recognition.layout;
    // Each of these two only reads a variable.
    this_thread_ = reinterpret_cast<void* (*)()>(symbol("PyGILState_GetThisThreadState"));
    is_finalizing_ = reinterpret_cast<int (*)()>(
        symbol(layout_.minor >= 13 ? "Py_IsFinalizing" : "_Py_IsFinalizing"));
    found_ = this_thread_ != nullptr && is_finalizing_ != nullptr;
  }
  dlerror();  // so that the program is not told of the symbols that we missed
}

void OwnInterpreter::walk(std::vector<Frame>& frames) const {
  // While it shuts down, Python frees the frames of threads that still run.
  const void* thread = found_ && is_finalizing_() == 0 ? this_thread_() : nullptr;
  if (thread == nullptr || !reader().walk(reinterpret_cast<Address>(thread), frames)) {
    frames.clear();
  }
}

}  // namespace gprof::python
