// Reads CPython's frames with no GIL and no call of Python's.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collector/python/layout.h"
#include "collector/python/memory.h"

namespace gprof::python {

// A running function, as cheap as it comes. Frames that agree in `identity` and `instruction` are
// at the same Place.
struct Frame {
  std::uint64_t identity = 0;  // of the code; differs for later code at the same address
  std::uint32_t instruction = 0;
  Address code = 0;
  Address locals = 0;
};

// Enough to recognise a stack that has been walked before.
struct Glance {
  std::uint64_t hash = 0;
  std::size_t count = 0;              // unlike a walk's, with frames that have yet to begin
  std::array<Address, 256> locals{};  // the innermost frame's first
};

struct Place {
  std::string function;  // in UTF-8; with its class from 3.11, as in Net.forward
  std::string file;      // as Python was given it, so it may be relative, or like <string>
  std::uint32_t line = 0;
  bool has_self = false;  // its first argument has that name
};

// A Frame can be asked about only while its function still runs.
template <class Memory>
class Reader {
 public:
  static constexpr std::size_t kMostFrames = 2048;

  Reader(const Layout& layout, Memory& memory) : layout_(layout), memory_(memory) {}

  // Sets `frames` to those of a PyThreadState, the innermost first, as sys._getframe() has them.
  // False if they made no sense, which happens when they change meanwhile.
  bool walk(Address thread, std::vector<Frame>& frames) const;

  // Several times quicker, and only for a thread that stands still. False before 3.12, and for a
  // very deep stack.
  bool glance(Address thread, Glance& seen) const;

  // Slow: keep what it returns. Nothing if the code made no sense.
  [[nodiscard]] std::optional<Place> place(const Frame& frame) const;

  // The class of the first argument of a frame with has_self, or 0. Cheap.
  [[nodiscard]] Address class_of_self(const Frame& frame) const;
  // The name of a class, and then those of its bases. Slow.
  [[nodiscard]] std::vector<std::string> class_names(Address type) const;

 private:
  [[nodiscard]] Address word(Address at) const { return value_at<Address>(memory_, at); }
  [[nodiscard]] std::int32_t integer(Address at) const {
    return value_at<std::int32_t>(memory_, at);
  }
  [[nodiscard]] Address type_of(Address object) const {
    return word(object + layout_.object.head - 8);
  }
  [[nodiscard]] std::uint64_t size_of(Address object) const {
    return word(object + layout_.object.head);
  }
  [[nodiscard]] Address innermost_frame(Address thread) const;
  bool walk_objects(Address frame, std::vector<Frame>& frames) const;
  bool walk_inline(Address frame, std::vector<Frame>& frames) const;
  [[nodiscard]] std::uint64_t identity_by_content(Address code) const;
  [[nodiscard]] std::optional<std::string> text(Address object) const;

  const Layout& layout_;
  Memory& memory_;
};

extern template class Reader<OwnMemory>;
extern template class Reader<OtherMemory>;

}  // namespace gprof::python
