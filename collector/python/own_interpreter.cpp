#include "collector/python/own_interpreter.h"

#include <dlfcn.h>

#include <atomic>
#include <utility>

namespace gprof::python {
namespace {

// PyMemAllocatorEx. That of the raw domain holds the threads' states, and needs no GIL.
struct RawAllocator {
  static constexpr int kDomain = 0;

  void* context;
  void* allocate;
  void* allocate_zeros;
  void* reallocate;
  void (*release)(void* context, void* block);
};

std::atomic<int (*)()> python_is_finalizing = nullptr;
std::atomic<void (*)()> wait_for_readers = nullptr;
std::atomic<void (*)(void*, void*)> release_in_python = nullptr;

void release_after_readers(void* context, void* block) {
  if (python_is_finalizing.load()() != 0) wait_for_readers.load()();
  release_in_python.load()(context, block);
}

}  // namespace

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

// Only one word of the allocator changes, so other threads may be using it meanwhile.
void OwnInterpreter::before_freeing_threads(void (*wait)()) const {
  if (!found_ || wait_for_readers.exchange(wait) != nullptr || is_finalizing_() != 0) return;
  using Access = void (*)(int domain, RawAllocator*);
  const auto get = reinterpret_cast<Access>(dlsym(RTLD_DEFAULT, "PyMem_GetAllocator"));
  const auto set = reinterpret_cast<Access>(dlsym(RTLD_DEFAULT, "PyMem_SetAllocator"));
  if (get == nullptr || set == nullptr) return static_cast<void>(dlerror());
  RawAllocator allocator{};
  get(RawAllocator::kDomain, &allocator);
  python_is_finalizing = is_finalizing_;
  release_in_python = std::exchange(allocator.release, release_after_readers);
  set(RawAllocator::kDomain, &allocator);
}

Address OwnInterpreter::own_state() const {
  return found_ && is_finalizing_() == 0 ? reinterpret_cast<Address>(this_thread_()) : 0;
}

void OwnInterpreter::walk(std::vector<Frame>& frames) const {
  const Address thread = own_state();
  if (thread == 0 || !reader().walk(thread, frames)) frames.clear();
}

bool OwnInterpreter::glance(Glance& seen) const {
  const Address thread = own_state();
  seen.count = 0;
  return thread == 0 || reader().glance(thread, seen);
}

}  // namespace gprof::python
