// Loaded into a Python, it tells that Python what our readers see of the calling thread.
#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#include "collector/python/other_interpreter.h"
#include "collector/python/own_interpreter.h"

namespace {

using namespace gprof::python;

// A line for each frame: function, file, line, classes of self, identity.
template <class Memory>
const char* describe(const Reader<Memory>& reader, const std::vector<Frame>& frames) {
  static thread_local std::string text;
  text.clear();
  for (const Frame& frame : frames) {
    const Place place = reader.place(frame).value();
    text += place.function + '\t' + place.file + '\t' + std::to_string(place.line) + '\t';
    if (const Address type = place.has_self ? reader.class_of_self(frame) : 0) {
      for (const std::string& name : reader.class_names(type)) text += name + ' ';
    }
    text += '\t' + std::to_string(frame.identity) + '\n';
  }
  return text.c_str();
}

}  // namespace

extern "C" const char* from_inside() {
  static const OwnInterpreter python;
  if (!python.found()) return python.refusal().c_str();
  std::vector<Frame> frames;
  python.walk(frames);
  return describe(python.reader(), frames);
}

// The thread is kept from running, just after it has found its state, until Python is about to free
// that. Then it prints whether it still finds the same frames.
extern "C" void read_while_python_ends(int tell_of_start) {
  static const OwnInterpreter python;
  static std::atomic<bool> may_go_on = false;
  static std::atomic<bool> has_read = false;
  const auto let_it_read = [] {
    may_go_on = true;
    while (!has_read) std::this_thread::yield();
  };
  python.before_freeing_threads(let_it_read);
  std::atexit(let_it_read);  // if Python did not wait
  std::vector<Frame> before;
  std::vector<Frame> after;
  python.walk(before);
  const Address state =
      reinterpret_cast<Address (*)()>(::dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState"))();
  ::dprintf(tell_of_start, "!");
  while (!may_go_on) std::this_thread::yield();
  const bool is_whole = python.reader().walk(state, after) && after.size() == before.size();
  python.walk(after);
  ::dprintf(STDOUT_FILENO, "%s, then %zu frames\n", is_whole ? "whole" : "freed", after.size());
  has_read = true;
  ::pause();
}

extern "C" const char* from_outside() {
  const Recognition found = recognise(
      [](const char* name) { return reinterpret_cast<Address>(::dlsym(RTLD_DEFAULT, name)); },
      OwnMemory::read);
  OtherInterpreter python(::getpid(), found.layout.value());
  OtherMemory memory(::getpid());
  const Reader reader(python.layout(), memory);
  std::vector<Frame> frames;
  reader.walk(python.threads().at(::gettid()).state, frames);
  return describe(reader, frames);
}
