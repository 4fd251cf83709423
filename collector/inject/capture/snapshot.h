// Copies the memory that a capture's steps can reach into the store.
#pragma once

#include <deque>
#include <functional>

#include "collector/inject/capture/address_zones.h"
#include "collector/inject/capture/class_book.h"
#include "collector/inject/capture/managed_memory.h"
#include "collector/inject/capture/memory_reader.h"
#include "collector/inject/capture/reach.h"

namespace gprof::inject {

// A capture that lacks only its memory.
struct Draft {
  CUcontext context = nullptr;
  store::Capture capture;
  std::vector<LaunchClass*> classes;  // of its kernels, each once
  std::uint64_t waits_since = 0;      // while it is put off, and not stored in any form
  bool is_kept = false;               // by --keep-launch
};

struct SnapshotLimits {
  MemoryReader* reader = nullptr;  // without one, only the sizes are noted
  std::uint64_t whole_bytes = 0;   // if there is more, large allocations are only sampled
  double part_of_store = 1;
  std::function<bool()> must_stop;
};

class Snapshot {
 public:
  // Finds what the arguments, the modules' variables and the capture's textures lead to.
  Snapshot(Draft draft, PieceKeeper& keeper, ManagedMemory& managed, const AddressZones& zones);

  // So far: memory that is read may point to more.
  [[nodiscard]] std::uint64_t bytes() const;

  // Once only. `held` gets the pieces that the capture needs.
  store::Capture take(const SnapshotLimits& limits, PieceKeeper::Fingerprints& held);

 private:
  // One allocation, variable or level of an array, which has yet to be read.
  struct Target {
    store::Contents* contents;
    const Allocation* allocation = nullptr;
    const store::Array* array = nullptr;
    std::size_t level = 0;
  };
  using Jobs = std::vector<std::pair<std::uint64_t, ReadJob>>;

  void add_step(const store::Step& step);
  void add_variables(const KernelEntry& kernel);
  void add_texture(const store::Texture& texture);
  void add_new_allocations();
  Jobs jobs_of(const Target& target, bool whole, std::uint64_t sample_bytes);
  void read(const std::vector<Target>& targets, const SnapshotLimits& limits,
            PieceKeeper::Fingerprints& held);
  void find_pointers(std::span<const std::byte> piece, std::vector<std::uint64_t>& found) const;

  store::Capture capture_;
  PieceKeeper& keeper_;
  ManagedMemory& managed_;
  const AddressZones& zones_;
  Reach reach_;
  std::set<std::uint64_t> modules_;
  std::deque<store::Region> regions_;  // targets point into these four
  std::deque<store::Variable> variables_;
  std::deque<store::Array> arrays_;
  std::deque<Allocation> variable_places_;
  std::vector<Target> targets_;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace gprof::inject
