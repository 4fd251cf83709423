// Turns the stacks of one process's threads into nodes of a FrameTree.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "collector/launcher/sampler/code_map.h"
#include "collector/launcher/sampler/frame_tree.h"
#include "collector/launcher/sampler/unwinder.h"
#include "collector/python/other_interpreter.h"
#include "collector/python/reader.h"

namespace gprof::launcher {

class StackReader {
 public:
  StackReader(pid_t process, bool is_child, Binaries& binaries, FrameTree& tree);

  // Looks for Python, and for its threads.
  void look_around(std::uint64_t now);

  // The system does not let us read this process's memory.
  [[nodiscard]] bool is_refused() const { return is_refused_; }
  // Below Python, and in children such as compilers, native frames are only libraries'.
  [[nodiscard]] bool wants_native() const { return wants_native_; }
  [[nodiscard]] const python::OtherInterpreter& interpreter() const { return *interpreter_; }
  [[nodiscard]] const python::Thread* python_thread(pid_t thread) const;

  // Nothing if the stack kept changing, and 0 if the thread is not in Python.
  std::optional<FrameTree::Node> python_stack(const python::Thread& thread,
                                              python::OtherMemory& memory);

  struct NativeStack {
    FrameTree::Node node = 0;
    bool has_users_code = false;
  };
  NativeStack native_stack(const StackTop& top, python::OtherMemory& memory);

 private:
  struct KnownPlace {
    python::Place place;
    bool is_users = false;  // or generated from the user's
    bool imports = false;
    std::optional<format::FrameRecord> record;  // once a stored stack has it
  };

  void look_for_python();
  std::optional<FrameTree::Node> node_of_frames(const python::Reader<python::OtherMemory>& reader);

  pid_t process_;
  std::string executable_;
  CodeMap code_;
  FrameTree& tree_;
  bool is_refused_ = false;
  bool wants_native_ = false;
  std::uint64_t first_look_ = 0;
  std::uint64_t next_look_ = 0;
  std::optional<python::OtherInterpreter> interpreter_;
  std::map<pid_t, python::Thread> python_threads_;
  std::vector<python::Frame> frames_;
  std::map<std::pair<std::uint64_t, std::uint32_t>, KnownPlace> places_;
};

}  // namespace gprof::launcher
