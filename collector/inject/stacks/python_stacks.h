// The calling thread's Python frames, as frames of the tree.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "collector/inject/stacks/frame_tree.h"
#include "collector/python/own_interpreter.h"

namespace gprof::inject {

// One thread at a time.
class PythonStacks {
 public:
  explicit PythonStacks(FrameTree& tree) : tree_(tree) {}

  [[nodiscard]] const python::OwnInterpreter& interpreter() const { return interpreter_; }

  // Reads the frames that the other functions go by, but for the outermost `left_out`. Returns how
  // many those are.
  std::size_t walk(std::size_t left_out = 0);

  // The same where only the next two follow, and quicker. True if there are any.
  bool look(std::size_t left_out);

  FrameId add_below(FrameId caller);

  // The name of the autograd.Function's node that the outermost frame runs, or 0.
  format::StringId backward_name();

  // The innermost first. Slow.
  [[nodiscard]] std::vector<std::string> files() const;

 private:
  struct Place {
    format::StringId function = 0;
    format::StringId file = 0;
    std::uint32_t line = 0;
    bool has_self = false;
    bool is_forward = false;
  };
  // Each is its name if it derives from that class of PyTorch's, or else 0.
  struct Class {
    format::StringId module = 0;
    format::StringId backward = 0;
  };
  // Modules of several classes may share a forward(), so equal frames can be different stacks.
  struct Stack {
    FrameId frame = 0;
    std::uint64_t forwards = 0;  // a bit for each of the innermost frames
    std::uint64_t classes = 0;   // a hash
  };

  Place place_of(const python::Frame& frame);
  Class class_of(const python::Frame& frame);
  [[nodiscard]] std::uint64_t classes_in(std::uint64_t forwards) const;
  const Stack* find(std::uint64_t& key);
  Stack walked_below(FrameId caller);
  [[gnu::cold]] Stack add_each_below(FrameId caller);

  FrameTree& tree_;
  python::OwnInterpreter interpreter_;
  std::vector<python::Frame> frames_;  // the innermost first
  bool has_only_glanced_ = false;
  HashTable<Stack> stacks_{1 << 16};
  HashTable<Place> places_{1 << 16};
  HashTable<Class> classes_{1 << 14};
  python::Glance glance_;
};

}  // namespace gprof::inject
