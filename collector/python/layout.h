// Where one CPython keeps what we read. Members are named after the fields whose offsets they are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "collector/python/memory.h"

namespace gprof::python {

struct Layout {
  int minor = 0;  // of 3.x
  bool free_threaded = false;
  Address runtime = 0;  // _PyRuntime
  Address code_type = 0;
  Address cell_type = 0;

  // An offset that is 0 where a comment names versions does not exist in the others.
  struct {
    std::uint32_t interpreters = 0;
    std::uint32_t gil = 0;  // up to 3.11
  } state;
  struct {
    std::uint32_t next = 0;
    std::uint32_t threads = 0;
    std::uint32_t gil_pointer = 0;  // from 3.12
    std::uint32_t collecting = 0;
  } interpreter;
  struct {
    std::uint32_t next = 8;
    std::uint32_t pthread = 0;
    std::uint32_t cframe = 0;  // 3.11 and 3.12
    std::uint32_t frame = 0;   // in the cframe, where there is one
  } thread;
  struct {
    std::uint32_t previous = 0;
    std::uint32_t code = 0;
    std::uint32_t instruction = 0;
    std::uint32_t locals = 0;
    std::uint32_t owner = 0;           // from 3.11
    std::uint32_t bytecode_index = 0;  // free-threaded, from 3.14
  } frame;
  struct {
    std::uint32_t file = 0;
    std::uint32_t name = 0;
    std::uint32_t lines = 0;
    std::uint32_t first_line = 0;
    std::uint32_t argument_count = 0;
    std::uint32_t local_names = 0;
    std::uint32_t local_count = 0;      // up to 3.10
    std::uint32_t cell_arguments = 0;   // up to 3.10
    std::uint32_t cell_names = 0;       // up to 3.10
    std::uint32_t bytecode = 0;         // from 3.11
    std::uint32_t first_traceable = 0;  // from 3.11
    std::uint32_t version = 0;          // from 3.12
    std::uint32_t thread_bytecode = 0;  // free-threaded, from 3.14
  } code;
  struct {
    std::uint32_t head = 16;  // the size of a PyObject, which ends with its type
    std::uint32_t tuple_items = 24;
    std::uint32_t ascii_text = 48;
    std::uint32_t wide_text = 72;
    std::uint32_t text_kind_bit = 2;
  } object;
};

// Neither member is set for a process without Python.
struct Recognition {
  std::optional<Layout> layout;
  std::string refusal;  // such as "Python 3.15"
};

using FindSymbol = std::function<Address(const char* name)>;  // 0 for none
using ReadBytes = std::function<void(Address from, void* to, std::size_t bytes)>;

Recognition recognise(const FindSymbol& symbol, const ReadBytes& read);

}  // namespace gprof::python
