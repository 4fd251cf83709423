// Loaded into a Python, it tells that Python what our readers see of the calling thread.
#include <dlfcn.h>
#include <unistd.h>

#include <string>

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
