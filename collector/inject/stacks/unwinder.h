// Walks the calling thread's native stack.
//
// libgcc's unwinder reads each function's table anew, which takes longer than a launch. This one
// keeps what it has read, and never reads outside the thread's stack.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "collector/inject/stacks/frame_rule.h"
#include "collector/inject/stacks/hash_table.h"

namespace gprof::inject {

struct Binary {
  enum class Role : std::uint8_t { kOther, kCollector, kDriver, kInterpreter };

  LoadedBinary loaded;
  std::string opened_as;
  std::string path;
  // These are for the unwinder's user to fill in.
  Role role = Role::kOther;
  std::uint32_t path_id = 0;
  bool is_users = false;
};

struct NativeFrame {
  const Binary* binary;
  Address address;    // within the calling instruction, as the binary's file counts
  Address stored_at;  // where on the stack the address after that instruction is
};

// One thread at a time.
class Unwinder {
 public:
  static constexpr std::size_t kMostFrames = 256;

  // `met` is told of each binary before its first frame is returned.
  explicit Unwinder(std::function<void(Binary&)> met) : met_(std::move(met)) {}

  // The innermost first, without the collector's and the driver's. Once past those, it ends at a
  // frame of the role `end`, unless that is kOther. It also ends at code with no unwind table, and
  // is empty on a stack that is not the thread's own, such as a coroutine's.
  std::span<const NativeFrame> walk(Binary::Role end = Binary::Role::kOther);

  // Null for an address outside all binaries.
  const Binary* holder_of(Address address);

 private:
  struct Step {
    const Binary* binary = nullptr;
    FrameRule rule;
  };

  const Step* step_at(Address address, const Binary* inner);

  std::function<void(Binary&)> met_;
  std::deque<Binary> binaries_;
  HashTable<Step> steps_{1 << 16};
  std::vector<NativeFrame> frames_;
};

}  // namespace gprof::inject
