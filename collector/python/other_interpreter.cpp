#include "collector/python/other_interpreter.h"

#include <pthread.h>
#include <unistd.h>

#include <cstdint>

namespace gprof::python {
namespace {

constexpr int kMostInterpreters = 64;
constexpr int kMostThreads = 4096;

// A few words, and two mutexes with their conditions.
constexpr Address kGilBytes = 32 + 2 * (sizeof(pthread_mutex_t) + sizeof(pthread_cond_t));
constexpr Address kGilHolder = 8;

// Python has the kernel's id only from 3.11, and not always rightly after a fork. glibc keeps it in
// the thread's descriptor, at a place that has never moved.
Address place_of_thread_id() {
  static const Address place = [] {
    constexpr Address kSearched = 1024;
    OwnMemory memory;
    Address at = 0;
    while (at < kSearched && value_at<pid_t>(memory, ::pthread_self() + at) != ::gettid()) at += 8;
    return at;
  }();
  return place;
}

}  // namespace

std::map<pid_t, Thread> OtherInterpreter::threads() {
  memory_.refresh();
  const auto word = [&](Address at) { return value_at<Address>(memory_, at); };
  std::map<pid_t, Thread> found;
  Address interpreter = word(layout_.runtime + layout_.state.interpreters);
  for (int i = 0; interpreter != 0 && i < kMostInterpreters; ++i) {
    const Address gil = layout_.state.gil != 0
                            ? layout_.runtime + layout_.state.gil
                            : word(interpreter + layout_.interpreter.gil_pointer);
    Address state = word(interpreter + layout_.interpreter.threads);
    for (int j = 0; state != 0 && j < kMostThreads; ++j) {
      // The state of a thread that has yet to start may name its maker, whose own comes later.
      if (const Address pthread = word(state + layout_.thread.pthread)) {
        found[value_at<pid_t>(memory_, pthread + place_of_thread_id())] = {state, pthread,
                                                                           interpreter, gil};
      }
      state = word(state + layout_.thread.next);
    }
    interpreter = word(interpreter + layout_.interpreter.next);
  }
  return found;
}

bool OtherInterpreter::still_has(const Thread& thread, OtherMemory& memory) const {
  return value_at<Address>(memory, thread.state + layout_.thread.pthread) == thread.pthread;
}

bool OtherInterpreter::collects_garbage(const Thread& thread, OtherMemory& memory) const {
  if (value_at<std::int32_t>(memory, thread.interpreter + layout_.interpreter.collecting) != 1) {
    return false;
  }
  // Without a GIL, the collector stops the other threads.
  return layout_.free_threaded ||
         value_at<Address>(memory, thread.gil + kGilHolder) == thread.state;
}

bool OtherInterpreter::waits_for_gil(const Thread& thread, Address futex) {
  return futex != 0 && futex - thread.gil < kGilBytes;
}

}  // namespace gprof::python
