// Hears of what PyTorch's autograd and its caching allocator do.
//
// Its libraries call these functions through their GOTs, which we point at functions that pass each
// call on unchanged. A mangled name pins its function's parameters, so no other version fits by
// accident.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "collector/inject/stacks/loaded_binary.h"

namespace gprof::inject {

// Autograd numbers its nodes for each thread, and has ids of its own for threads.
struct NodeNumber {
  std::uint64_t thread = 0;
  std::uint64_t number = 0;
};

// What the calling thread does for autograd.
struct AutogradThread {
  // A worker is the engine's own, and evaluates nodes for those that call backward().
  enum class Role : std::uint8_t { kNone, kCaller, kWorker };

  const void* node = nullptr;      // that it evaluates
  std::uint32_t node_frame = 0;    // for the listener; 0 when a node begins
  std::uint32_t python_depth = 0;  // how many frames it had when it called backward()
  std::uint32_t node_depth = 0;    // that, when the node began
  Role role = Role::kNone;
};
inline constinit thread_local AutogradThread autograd_thread;

// These run on the program's threads, the last two under the allocator's lock.
class TorchListener {
 public:
  virtual void node_made(NodeNumber node) noexcept = 0;
  virtual void backward_called(std::uint64_t thread) noexcept = 0;
  // `bytes` is negative for a release.
  virtual void block_changed(Address block, std::int64_t bytes, int device) noexcept = 0;
  virtual void block_refused(std::int64_t bytes, std::uint64_t reserved, int device) noexcept = 0;

 protected:
  ~TorchListener() = default;
};

// One a process, and one thread at a time. The hooks stay until the process ends.
class TorchHooks {
 public:
  explicit TorchHooks(TorchListener& listener) : listener_(listener) {}

  // These do nothing until PyTorch is loaded. They return what could not be followed in this
  // PyTorch, in words, or null.
  const char* hook_all_loaded();
  const char* hook(const LoadedBinary& binary);

  // Nothing if the node is not laid out as we know it.
  [[nodiscard]] std::optional<NodeNumber> number_of(const void* node) const;

 private:
  void find_functions(const LoadedBinary& binary);
  const char* redirect(const LoadedBinary& binary);

  TorchListener& listener_;
  bool has_found_torch_ = false;
  std::size_t node_fields_ = 0;  // their offset, or 0
};

}  // namespace gprof::inject
